"""Decides what follows a classified failure: a retry, a failover, a cooldown or a wait for a person."""

from datetime import timedelta
from itertools import takewhile

from django.utils import timezone

from runs.agents import accounts
from runs.agents.sign_ins.ways import how_to_sign_in, is_left_to_handshake, methods_of
from runs.failures import Failure
from runs.lifecycle.next_job import Delay
from runs.lifecycle.profile_choice import fail_over, wait_for_quota
from works import home, ledger
from works.actor import Actor
from works.config.capabilities import MACHINE_CAPABILITIES
from works.models import Binding, Profile, Work
from works.transitions import Wait
from works.vocabulary import FailureClass, Reason

# One entry for each time that the same Profile is resumed after an infrastructure failure.
BACKOFF = (timedelta(seconds=1), timedelta(seconds=5))
# The same when the provider is overloaded. The agent has made its own retries by then.
OVERLOAD_BACKOFF = (timedelta(seconds=5), timedelta(seconds=20))
# How many sessions in a row may fill up: without changing a file, and at all.
MAX_IDLE_SESSIONS, MAX_FULL_SESSIONS = 2, 10

_WHAT_HAPPENED = {
    "quota": "ran out of quota",
    "sign_in": "was refused by its provider",
    "overload": "got no answer from its provider, which is overloaded or out of reach",
    "context": "keeps running out of context",
    "refusal": "refused the task",
    "stuck": "is stuck",
}
_ADVICE = {
    "overload": "Its quota is not the cause. Retry in a while, or replace the Profile.",
    "context": "Retry in a fresh session, narrow the task, or replace the Profile with one that has a larger context.",
    "refusal": "Reword the task and retry, or replace the Profile.",
    "stuck": "Send it a hint, retry in a fresh session, or replace the Profile.",
}


def handle_failure(work: Work, failure: Failure, actor: Actor, binding: Binding | None = None) -> Wait | Delay | None:
    """Return a wait, a delay, or None to continue at once. Pass `binding` if it was an agent that failed."""
    kind = failure.failure_class
    if failure.cause == "resources":
        return resources_wait(failure.detail)
    if kind == FailureClass.ENVIRONMENT:
        return Wait(Reason.ENVIRONMENT, failure.detail)
    profile = Profile.objects.filter(name=binding.profile).first() if binding else None
    cause = explain(failure, profile)
    backoff = (
        OVERLOAD_BACKOFF if failure.cause == "overload" else BACKOFF if kind == FailureClass.INFRASTRUCTURE else ()
    )
    if work.interruptions < len(backoff):
        delay = Delay(timezone.now() + backoff[work.interruptions], f"{cause}\nIt resumes in a moment.")
        ledger.change(work, "interrupted", actor, interruptions=work.interruptions + 1)
        return delay
    if failure.cause == "context" and binding and _is_making_progress(work, binding):
        return None

    # After a stop, the binding stays as the person left it.
    may_fail_over = not work.intent and not MACHINE_CAPABILITIES.intersection(failure.gaps)
    if binding and may_fail_over and fail_over(work, binding, cause, actor):
        return None

    if kind == FailureClass.CAPABILITY:
        return Wait(Reason.CAPABILITY_GAP, failure.detail, failure.gaps)
    if kind == FailureClass.INFRASTRUCTURE:
        return Wait(
            Reason.FAILED, f"{failure.detail}\nIt still failed after {len(BACKOFF)} retries. Retry, replace or cancel."
        )
    if failure.cause == "quota" and binding and profile and (cooldown := accounts.cooldown_for(profile)):
        return wait_for_quota(work, binding, cooldown, cause, actor)
    reason = Reason.FAILED if failure.cause in ("context", "stuck") else Reason.PROVIDER
    return Wait(reason, f"{cause}\n{_fix(failure, profile)}")


def resources_wait(detail: str) -> Wait:
    """Another Profile would meet the same limit, so there is no failover."""
    return Wait(
        Reason.RESOURCES,
        f"{detail}\nThe Work's files are saved. Raise that limit and retry, or send the agent a message.",
    )


def explain(failure: Failure, profile: Profile | None) -> str:
    if profile is None or not (failure.cause or failure.failure_class == FailureClass.PROVIDER):
        return failure.detail
    return f"{profile.name} {_WHAT_HAPPENED.get(failure.cause, 'got an error from its provider')}: {failure.detail}"


def _is_making_progress(work: Work, binding: Binding) -> bool:
    """Whether an agent that ran out of context should get a fresh session: it still changes files, within a limit."""
    latest = work.attempts.steps().filter(**binding.seat, binding_revision=binding.revision).reverse()
    full = list(takewhile(lambda attempt: attempt.failure_cause == "context", latest[:MAX_FULL_SESSIONS]))
    idle = list(takewhile(lambda attempt: attempt.head_after == attempt.head_before, full))
    return len(idle) < MAX_IDLE_SESSIONS and len(full) < MAX_FULL_SESSIONS


def _fix(failure: Failure, profile: Profile | None) -> str:
    if failure.cause != "sign_in" or profile is None:
        return _ADVICE.get(failure.cause, "Retry, or replace the Profile.")
    if profile.api_key_env:
        return f"Correct the key {profile.api_key_env} in {home.secrets_file()}, then retry."
    if methods_of(profile):
        return f"{how_to_sign_in(profile, has_methods=True)} The Work then goes on."
    if is_left_to_handshake(profile):
        return "Test the agent on its page, which then says how to sign it in. Then retry."
    return f"{how_to_sign_in(profile, has_methods=False)} Then retry."
