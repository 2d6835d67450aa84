"""Chooses among a Role's Profiles: a fallback, the first choice again, a stronger one, or the first with quota again.

Everything here runs inside the caller's transaction, with the Work's row locked.
"""

from datetime import datetime

from django.template.defaultfilters import pluralize
from django.utils import timezone

from runs.agents import accounts
from runs.lifecycle.next_job import Delay
from runs.models import Cooldown
from works.actor import Actor
from works.models import Attempt, Binding, Decision, Profile, Work
from works.planning.bindings import rebind
from works.transitions import Wait
from works.vocabulary import Keep, Reason


def _cooldowns(names: list[str]) -> dict[str, Cooldown | None]:
    """For each of the Profiles that still exists, in the same order."""
    profiles = Profile.objects.in_bulk(names, field_name="name")
    return {name: accounts.cooldown_for(profiles[name]) for name in names if name in profiles}


def _first_with_quota(names: list[str]) -> str | None:
    return next((name for name, cooldown in _cooldowns(names).items() if cooldown is None), None)


def _switch(work: Work, binding: Binding, profile: str, why: str, actor: Actor) -> None:
    is_cooling = _cooldowns([binding.profile]).get(binding.profile) is not None
    rebind(work, binding, profile, kind=Decision.Kind.FAILOVER, why=why, may_return=is_cooling, actor=actor)


def fail_over(work: Work, binding: Binding, why: str, actor: Actor) -> bool:
    """Bind the Role to its next Profile with quota. Returns False if there is none."""
    if profile := _first_with_quota([*(binding.preferred if work.return_to_preferred else []), *binding.fallbacks]):
        _switch(work, binding, profile, why, actor)
    return profile is not None


def wait_for_quota(work: Work, binding: Binding, cooldown: Cooldown, why: str, actor: Actor) -> Wait | Delay | None:
    """Decide what follows when the Role's Profile is out of quota, and no fallback took over."""
    others = _cooldowns([*binding.preferred, *binding.fallbacks])
    back_at = {binding.profile: cooldown} | others
    first = min(back_at, key=lambda name: each.until if (each := back_at[name]) else timezone.now())
    awaited = back_at[first]
    if awaited is None:
        news = f"{first} has quota."
    elif not others:
        news = (
            f"The quota is back at {_time(awaited.until)}."
            if awaited.reset_is_known
            else "The provider named no reset time."
        )
    else:
        when = f"is back first, at {_time(awaited.until)}" if awaited.reset_is_known else "named no reset time"
        news = f"Every Profile of the {binding.role} is out of quota. {first} {when}."
    if not work.resume_after_quota or work.intent:
        fix = "Retry once it is back" if awaited else "Retry to go on with it"
        return Wait(Reason.PROVIDER, f"{why}\n{news} {fix}, or replace the Profile.", for_quota=True)
    if first != binding.profile:
        _switch(work, binding, first, f"{why} {news}", actor)
    if awaited is None:
        return None
    return Delay(awaited.until, f"{why}\n{news} The Work goes on by itself at {_time(awaited.until)}.", awaited.account)


def end_quota_wait(work: Work, actor: Actor) -> None:
    """For a person's retry: take a Profile of the Role that has quota, or else lift the current one's cooldown."""
    binding = work.bindings.get(**work.seat)
    profile = _first_with_quota([binding.profile, *binding.preferred, *binding.fallbacks])
    if profile is None and (present := Profile.objects.filter(name=binding.profile).first()):
        accounts.lift_cooldown(present, actor)
    elif profile and profile != binding.profile:
        _switch(work, binding, profile, f"{binding.profile} is still out of quota.", actor)


def may_change(work: Work, binding: Binding) -> bool:
    """Whether `choose_before_attempt` could do anything. It needs no transaction."""
    escalates = binding.escalation and binding.failed_rounds >= work.escalate_after
    return bool(escalates or (work.return_to_preferred and binding.preferred))


def choose_before_attempt(work: Work, binding: Binding, actor: Actor) -> None:
    """Escalate, or return to a preferred Profile."""
    last = work.attempts.steps().last()
    if last and last.status == Attempt.Status.PARKED:
        # That agent only waited for an approval, and is in the middle of its turn.
        return
    if binding.failed_rounds >= work.escalate_after and (stronger := _first_with_quota(binding.escalation)):
        why = f"{binding.failed_rounds} round{pluralize(binding.failed_rounds)} with {binding.profile} failed."
        rebind(work, binding, stronger, kind=Decision.Kind.ESCALATION, why=why, keep=Keep.FILES, actor=actor)
    elif work.return_to_preferred and (preferred := _first_with_quota(binding.preferred)):
        why = f"{preferred} is preferred, and has quota again."
        rebind(
            work, binding, preferred, kind=Decision.Kind.FAILOVER, why=why, may_return=True, actor=actor, returned=True
        )


def _time(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M:%S %Z}"
