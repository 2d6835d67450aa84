"""Binds a Role to another Profile."""

from typing import Any

from django.utils import timezone

from works import ledger
from works.actor import Actor
from works.config.secrets import masker_for
from works.decisions import decide
from works.models import Binding, Decision, Work
from works.vocabulary import Keep


def rebind(
    work: Work,
    binding: Binding,
    profile: str,
    *,
    kind: Decision.Kind,
    why: str,
    keep: str = Keep.ALL,
    may_return: bool = False,
    actor: Actor,
    **data: Any,
) -> None:
    """Bind the Role to `profile`. This raises the binding's revision; a running Attempt notices and stops.

    With `may_return`, the present Profile is remembered as preferred, so that the Role can return to it.
    `data` goes into the Decision.
    """
    previous, why = binding.profile, masker_for(work).text(why)
    left = [previous] if may_return else []
    if kind != Decision.Kind.FAILOVER:
        # A person's choice, or a stronger Profile, is the first choice from now on.
        preferred, fallbacks = [], binding.fallbacks
    elif profile in binding.preferred:
        place = binding.preferred.index(profile)
        preferred, fallbacks = binding.preferred[:place], [*binding.preferred[place:], *left, *binding.fallbacks]
    else:
        preferred, fallbacks = [*binding.preferred, *left], binding.fallbacks
    passed = (
        binding.escalation.index(profile) + 1 if profile in binding.escalation and kind != Decision.Kind.FAILOVER else 0
    )
    ledger.change(
        binding,
        kind,
        actor,
        profile=profile,
        revision=binding.revision + 1,
        preferred=preferred,
        fallbacks=[name for name in fallbacks if name != profile],
        escalation=binding.escalation[passed:],
        failed_rounds=binding.failed_rounds if profile == previous else 0,
        changed_by=actor.name,
        changed_at=timezone.now(),
        why=why,
    )
    if binding.seat == work.seat:
        ledger.change(work, kind, actor, interruptions=0)
    change = f"{profile} starts a fresh session" if profile == previous else f"changed from {previous} to {profile}"
    text = f"The {binding.seat_label.lower()} {change}. {why}".strip()
    decide(
        work,
        kind,
        text,
        actor,
        role=binding.seat_name,
        previous=previous,
        profile=profile,
        revision=binding.revision,
        keep=keep,
        **data,
    )
