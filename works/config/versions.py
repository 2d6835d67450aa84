"""Optimistic locking: a digest of the record that a person saw, so that an action can refuse if it has changed."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import models, transaction

from works.config.environment import digest_of
from works.errors import WrongState
from works.models import Work

T = TypeVar("T")

# These records also change without a user, so only the fields that affect a decision count. Elsewhere all fields do.
_DECIDED_BY = {
    # A new plan follows a Decision, so it shows in `delivered`.
    "work": ("status", "reason", "reason_detail", "gaps", "phase", "round", "head_sha", "amendments", "delivered"),
    "schedule": ("name", "trigger", "work", "policy", "shadow", "status"),
}


def version_of(record: models.Model, **shown_instead: Any) -> str:
    names = _DECIDED_BY.get(record._meta.model_name or "") or [field.attname for field in record._meta.concrete_fields]
    shown = {name: getattr(record, name) for name in names}
    # A merge accepts the concerns, and a rerun of the checks can add one to the same commit.
    if isinstance(record, Work) and (concerns := record.concerns_at_head):
        shown["concerns"] = [concern.id for concern in concerns]
    return digest_of(shown | shown_instead)[:16]


def at_version(record: models.Model | None, version: str, action: Callable[[], T]) -> Callable[[], T]:
    """Make `action` refuse unless the record is still at `version`. With no record or no version, it always runs."""
    if record is None or not version:
        return action

    @transaction.atomic
    def checked() -> T:
        record.refresh_from_db(from_queryset=type(record)._default_manager.select_for_update())
        if version_of(record) != version:
            kind = type(record).__name__
            raise WrongState(f"This {kind} has changed since you saw it. Look at it again first.", code="version_moved")
        return action()

    return checked
