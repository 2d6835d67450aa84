"""Creates and changes records, with an audit row in the same transaction. A viewer's change is refused."""

import json
from typing import Any, TypeVar

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, models, transaction
from django.utils import timezone

from works.actor import Actor
from works.errors import WrongState
from works.masking import without_plain_secrets
from works.models import LedgerEntry, Work

M = TypeVar("M", bound=models.Model)


class _Encoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        return o.pk if isinstance(o, models.Model) else super().default(o)


def _stored(fields: dict[str, Any] | None) -> Any:
    """The fields as JSON, with probable keys in variables masked, since a ledger row can never be corrected."""
    return without_plain_secrets(json.loads(json.dumps(fields or {}, cls=_Encoder)))


def newest() -> int:
    """The id of the last row, or 0. Raw SQL, as workers poll at 10 Hz and the ORM would double their idle CPU time."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT max(id) FROM works_ledgerentry")
        return int(cursor.fetchone()[0] or 0)


def note(
    record: models.Model,
    action: str,
    actor: Actor,
    *,
    old: dict[str, Any] | None = None,
    new: dict[str, Any] | None = None,
) -> None:
    actor.require_writer()
    work_id = record.pk if isinstance(record, Work) else getattr(record, "work_id", None)
    note_about(type(record).__name__.lower(), record.pk, action, actor, old=old, new=new, work_id=work_id)


def note_about(
    entity: str,
    entity_id: str,
    action: str,
    actor: Actor,
    *,
    old: dict[str, Any] | None = None,
    new: dict[str, Any] | None = None,
    work_id: str | None = None,
) -> None:
    """Like `note`, but by name and id, which also suits things that are stored in a file instead of the database."""
    LedgerEntry.objects.create(
        work_id=work_id,
        entity=entity,
        entity_id=entity_id,
        action=action,
        old=_stored(old),
        new=_stored(new),
        actor=actor.name,
        request_id=actor.request_id,
        correlation_id=work_id or entity_id,
        causation_id=actor.job_id or actor.request_id,
    )


@transaction.atomic
def create(record: M, actor: Actor, *shown: str) -> M:
    """Insert `record`. The audit row holds the fields named in `shown`."""
    record.save(force_insert=True)
    note(record, "created", actor, new={name: getattr(record, name) for name in shown})
    return record


@transaction.atomic
def change(record: models.Model, action: str, actor: Actor, **fields: Any) -> None:
    """Update `fields` and write an audit row. Raises WrongState if the stored status differs from `record.status`."""
    actor.require_writer()
    new = {name: value for name, value in fields.items() if getattr(record, name) != value}
    if not new:
        return
    old = {name: getattr(record, name) for name in new}
    guard = {"status": record.status} if hasattr(record, "status") else {}
    stamp = {"updated_at": timezone.now()} if isinstance(record, Work) else {}
    if not type(record)._default_manager.filter(pk=record.pk, **guard).update(**new, **stamp):
        raise WrongState(f"This {record._meta.verbose_name} has changed in the meantime. Load it again.")
    for name, value in (new | stamp).items():
        setattr(record, name, value)
    note(record, action, actor, old=old, new=new)
