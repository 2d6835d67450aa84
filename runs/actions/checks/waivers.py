"""Actions to rerun or waive a check, or skip the review."""

from itertools import filterfalse

from django.db import transaction

from runs.lifecycle.next_job import conclude_job, open_job, withdraw_job
from runs.lifecycle.steering import check_again, is_busy, lock
from runs.models import Job
from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.errors import Invalid, WrongState
from works.evidence.allowed_paths import path_matcher
from works.evidence.checks import MERGE_STAGES, checks_pass_at_head, declared_checks, due_checks, failing_at_head
from works.models import Decision, Work
from works.transitions import follow_checks
from works.vocabulary import Phase, Status


def _is_idle(work: Work) -> bool:
    job = open_job(work)
    return job is None or (job.started_at is None and job.kind not in Job.AT_REST)


def _require_known(name: str, known: list[str]) -> None:
    if name not in known:
        raise Invalid("check", f"This Work has no check named {name} to pass. It has: {', '.join(known) or 'none'}.")


@transaction.atomic
def recheck(*, work: Work, check: str = "", actor: Actor) -> Job | None:
    """Rerun one check, or all, in the Work's worktree, and continue according to the result. Uses up no round."""
    lock(work, actor, to="check", also_when_completed=True)
    if check:
        _require_known(check, [each.name for each in due_checks(work)])
    if not _is_idle(work):
        raise WrongState("This Work is using its worktree. Stop it first, or let its step end.")
    if not work.writes or not (work.phase in (Phase.CHECKS, Phase.REVIEW, Phase.DONE) or failing_at_head(work)):
        raise WrongState("This Work has no finished change to check.")
    decide(work, Decision.Kind.RETRY, f"Ran {f'the check {check}' if check else 'the checks'} again.", actor)
    if work.phase == work.table.working_phase:
        # The failure already started a new round, so give that round back.
        ledger.change(work, "moved", actor, round=max(1, work.round - 1))
    job = check_again(work, actor)
    if job and job.kind == Job.Kind.CHECK:
        ledger.change(job, "narrowed", actor, arguments={"only": check})
    return job


@transaction.atomic
def waive(*, work: Work, check: str = "", review: bool = False, reason: str = "", actor: Actor) -> Job | None:
    """Skip a check for the rest of the Work, or the review of its current commit. The provenance records this."""
    actor.require_owner("waive a check or a review")
    if bool(check) == review:
        raise Invalid("check", "Name either a check or the review.")
    lock(work, actor, to="waive something for", also_when_completed=not review)
    if review:
        _waive_review(work, reason, actor)
    else:
        _waive_check(work, check, reason, actor)
    return open_job(work)


def _waive_check(work: Work, name: str, reason: str, actor: Actor) -> None:
    _require_known(
        name, [each.name for each in declared_checks(work, MERGE_STAGES) if each.name not in work.waived_checks]
    )
    was_failing = name in failing_at_head(work)
    ledger.change(work, "waived", actor, waived_checks=[*work.waived_checks, name])
    decide(work, Decision.Kind.WAIVER, f"Waived the check {name}. {reason}".strip(), actor, check=name)
    if work.result:
        ledger.change(work, "waived", actor, result=work.result | {"waived": [*work.result.get("waived", []), name]})
    if was_failing and _is_idle(work) and not work.has_ended and checks_pass_at_head(work):
        withdraw_job(work, actor)
        ledger.change(work, "moved", actor, phase=Phase.CHECKS, max_rounds=max(work.max_rounds, work.round))
        conclude_job(work, actor, follow_checks(work, [], actor))


def _waive_review(work: Work, reason: str, actor: Actor) -> None:
    if Phase.REVIEW not in work.table.phases or work.head_sha == work.base_sha or work.status == Status.DRAFT:
        raise WrongState("This Work has no change that waits for a review.")
    if work.phase == Phase.TASKS:
        raise WrongState("Its tasks have yet to land. Waive the review once they have.")
    if not _is_idle(work) and not (is_busy(work) and work.phase in (Phase.CHECKS, Phase.REVIEW)):
        raise WrongState("This Work is being changed. Stop it first, or let its step end.")
    if work.phase not in (Phase.CHECKS, Phase.REVIEW):
        outside = list(filterfalse(path_matcher(work.allowed_paths or ["*"]), work.changed_paths))
        if unfinished := work.conflicts or outside or (["the merge of its target"] if work.merging_target else []):
            raise WrongState(f"The Executor must first resolve or put back: {', '.join(unfinished[:20])}")
    ledger.change(work, "waived", actor, review_waived_at=work.head_sha)
    text = f"Waived the review of {work.head_sha[:12]}. {reason}".strip()
    decide(work, Decision.Kind.WAIVER, text, actor, review=work.head_sha)
    if not is_busy(work):
        withdraw_job(work, actor)
        ledger.change(work, "moved", actor, phase=Phase.REVIEW)
        conclude_job(work, actor)
