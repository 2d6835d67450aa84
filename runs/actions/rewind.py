"""The actions that change an agent's course: replace it, rewind its work, or restore what a rewind dropped."""

from dataclasses import asdict
from itertools import takewhile

from django.db import transaction

from runs.lifecycle.next_job import open_job
from runs.lifecycle.steering import is_busy, lock, resume, withdraw_merge
from runs.models import Job, PullRequest
from works import ledger
from works.actor import Actor
from works.config.profiles import require_profiles
from works.config.secrets import masker_for
from works.errors import Invalid, WrongState
from works.models import Attempt, Binding, Decision, Work
from works.planning.bindings import rebind
from works.planning.create import require_owner_to_skip_approvals
from works.planning.rewinds import Request, destination, rewinds_of
from works.vocabulary import Intent, Keep, Phase, Reason, Status

# Reasons for waiting that switching to another Profile may resolve.
_AGENT_FAILURES = (
    Reason.PROVIDER,
    Reason.FAILED,
    Reason.NO_REPORT,
    Reason.CAPABILITY_GAP,
    Reason.ENVIRONMENT,
    Reason.RESOURCES,
)


@transaction.atomic
def replace_role(
    *, work: Work, role: str, profile: str, reason: str = "", keep: str = Keep.ALL, actor: Actor
) -> Job | None:
    """Bind a Role to another Profile. If that Role is running, its files are saved and the new agent takes over."""
    lock(work, actor, to="replace a Role of", also_when_completed=True)
    seat = _rebind(work, role, profile, actor, why=reason, keep=keep).seat
    if keep == Keep.NOTHING and (first := _start_of_last_try(work, seat)):
        stays_stopped = work.status == Status.STOPPED or work.intent == Intent.STOP
        return _request(work, Request(actor.name, before_attempt=first.number), actor, stays_stopped=stays_stopped)
    if seat != work.seat:
        return None
    if work.reason in (*_AGENT_FAILURES, Reason.BACKOFF, Reason.APPROVAL) and not is_busy(work):
        return resume(work, actor)
    return open_job(work)


@transaction.atomic
def rewind_work(*, work: Work, attempt: str, reason: str = "", profile: str = "", actor: Actor) -> Job | None:
    """Go on from before an Attempt. The plan and the Decisions stay, and what is dropped can be restored."""
    lock(work, actor, to="rewind", also_when_completed=True)
    first = _find_attempt(work, attempt)
    if profile:
        _rebind(work, first.seat_name, profile, actor)
    return _request(work, Request(actor.name, masker_for(work).text(reason), before_attempt=first.number), actor)


@transaction.atomic
def restore_work(*, work: Work, decision: int = 0, reason: str = "", actor: Actor) -> Job | None:
    """Go on from where the Work stood before a rewind, by default the last one. This too can be restored."""
    lock(work, actor, to="restore", also_when_completed=True)
    numbers = [each.number for each in rewinds_of(work)]
    if work.pending_rewind and not decision:
        raise WrongState("Its last rewind is still to be carried out. Let the Work go on, then restore it.")
    if not numbers:
        raise WrongState("This Work was never rewound, so there is nothing to restore.")
    if decision and decision not in numbers:
        raise Invalid("decision", f"Decision {decision} is no rewind. Use one of {', '.join(map(str, numbers))}.")
    return _request(work, Request(actor.name, masker_for(work).text(reason), restore=decision or numbers[-1]), actor)


def _rebind(work: Work, role: str, profile: str, actor: Actor, *, why: str = "", keep: str = Keep.ALL) -> Binding:
    bindings = {each.seat_name: each for each in work.bindings.order_by("created_at")}
    if (binding := bindings.get(role)) is None:
        raise Invalid("role", f"This Work has no {role}. Its Roles: {', '.join(bindings)}.")
    require_profiles("profile", [profile])
    require_owner_to_skip_approvals(work, [profile], actor)
    rebind(work, binding, profile, kind=Decision.Kind.REPLACEMENT, why=why, keep=keep, actor=actor)
    return binding


def _find_attempt(work: Work, id_or_number: str) -> Attempt:
    attempts = work.attempts.only("work", "number", "role", "review", "question")
    found = next((each for each in attempts if id_or_number in (each.id, str(each.number))), None)
    if found is None:
        raise Invalid("attempt", f"This Work has no Attempt {id_or_number}. Give the id or the number of one.")
    if found.question:
        raise Invalid("attempt", f"Attempt {found.number} only answered a question, so it changed nothing.")
    return found


def _start_of_last_try(work: Work, seat: dict[str, str]) -> Attempt | None:
    """The Role's last Attempt or, if that continued the same agent's unfinished work, the Attempt that began it."""
    newest_first = list(work.attempts.steps().filter(**seat).reverse())
    if not newest_first:
        return None
    last, *earlier = newest_first
    same_try = takewhile(
        lambda each: not each.has_delivered and each.binding_revision == last.binding_revision, earlier
    )
    return [last, *same_try][-1]


def _request(work: Work, request: Request, actor: Actor, *, stays_stopped: bool = False) -> Job | None:
    job = open_job(work)
    if job and job.kind == Job.Kind.REWIND and job.started_at:
        raise WrongState("This Work is being rewound. Try again in a moment.")
    if work.phase == Phase.TASKS:
        raise WrongState("Its tasks are landing on its branch. Rewind one of them, or cancel this Work.")
    _require_unpushed(work, destination(work, request).head_sha)
    withdraw_merge(work, actor)
    ledger.change(work, "rewinding", actor, pending_rewind=asdict(request), paused_wait=None)
    if stays_stopped:
        return job
    if is_busy(work):
        ledger.change(work, "rewinding", actor, intent=Intent.REWIND)
        return job
    return resume(work, actor)


def _require_unpushed(work: Work, head: str) -> None:
    """Agent-Box never pushes by force, so a pull request could not follow."""
    pull = PullRequest.objects.filter(work=work).select_related("job").first()
    if pull and pull.pushing:
        raise WrongState("This Work is being pushed. Try again in a moment.")
    if pull and pull.pushed_sha and not work.project.repository.is_ancestor(pull.pushed_sha, head):
        raise WrongState(
            f"That would drop {pull.pushed_sha[:12]}, which is pushed already. "
            "Send a message that says what to take back, or create a new Work."
        )
