"""The database part of a rewind: finds a Work's earlier state, and restores it."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from django.template.defaultfilters import pluralize

from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.models import Attempt, Decision, Work
from works.transitions import finish, record_unjudged
from works.vocabulary import Phase


@dataclass(frozen=True)
class Request:
    """What a Work's `pending_rewind` holds. It names either an Attempt or an earlier rewind, by number."""

    by: str
    reason: str = ""
    before_attempt: int = 0
    restore: int = 0


@dataclass(frozen=True)
class Position:
    """The fields of a Work that a rewind sets."""

    head_sha: str
    base_sha: str
    examined_sha: str
    test_changes: dict[str, Any] | None
    test_proof: dict[str, Any] | None
    conflicts: list[str]
    phase: str
    review_step: str
    round: int
    undone_attempts: list[int]

    @classmethod
    def of(cls, work: Work) -> "Position":
        return cls(**{field.name: getattr(work, field.name) for field in fields(cls)})


def destination(work: Work, request: Request) -> Position:
    attempts = work.attempts.filter(question="")
    if request.restore:
        rewind = work.decisions.get(number=request.restore)
        position, later = Position(**rewind.data["dropped"]), attempts.filter(created_at__gt=rewind.created_at)
    else:
        position = _before(work, attempts.get(number=request.before_attempt))
        later = attempts.filter(number__gte=request.before_attempt)
    undone = {*position.undone_attempts, *later.values_list("number", flat=True)}
    return replace(position, undone_attempts=sorted(undone))


def _before(work: Work, attempt: Attempt) -> Position:
    """Undo, in memory, what the ledger says has changed since the Attempt began."""
    began = work.ledger.get(entity_id=attempt.id, action="created")
    position = asdict(Position.of(work))
    for old in work.ledger.filter(entity_id=work.id, id__gt=began.id).order_by("-id").values_list("old", flat=True):
        position |= {name: old[name] for name in position.keys() & old.keys()}
    phase = work.table.step_of(**attempt.seat).phase
    return replace(Position(**position), head_sha=attempt.head_before, phase=phase, round=attempt.round)


def rewinds_of(work: Work) -> list[Decision]:
    return list(work.decisions.filter(kind=Decision.Kind.REWIND).order_by("number"))


def next_ref(work: Work) -> str:
    """The ref that keeps what the pending rewind drops."""
    return f"refs/agentbox/{work.id}/dropped-{len(rewinds_of(work)) + 1}"


def record_rewind(work: Work, request: Request, position: Position, changed_paths: list[str], actor: Actor) -> None:
    """Call once the files are at `position`, with the Work's row locked."""
    dropped, ref = Position.of(work), next_ref(work)
    has_moved = position.head_sha != dropped.head_sha
    ledger.change(
        work,
        "rewound",
        actor,
        **asdict(position),
        changed_paths=changed_paths,
        pending_rewind=None,
        prepared=work.prepared and not has_moved,
        merging_target=False,
        result=None,
        accepted_sha="",
        review_waived_at="",
        max_rounds=max(work.max_rounds, position.round),
    )
    # The same commit may have had another review since.
    record_unjudged(work, actor)
    undone = [number for number in position.undone_attempts if number not in dropped.undone_attempts]
    sentences = [
        f"Restored what Decision {request.restore} had dropped."
        if request.restore
        else f"Rewound the Work to before Attempt {request.before_attempt}.",
        f"That undid Attempt{pluralize(undone)} {', '.join(map(str, undone))}." if undone else "",
        f"The files are now those of {position.head_sha[:12]}." if has_moved else "",
        f"The reason: {request.reason}" if request.reason else "",
    ]
    author = replace(actor, name=request.by)
    decide(work, Decision.Kind.REWIND, " ".join(filter(None, sentences)), author, ref=ref, dropped=asdict(dropped))
    if position.phase == Phase.DONE:
        finish(work, actor)
