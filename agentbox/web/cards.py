"""Gathers what the board shows on each Work's card."""

from dataclasses import dataclass

from django.db.models import Prefetch

from agentbox.status.reading import Reading, prefetch_for_reading, read_work
from agentbox.status.size import lines_of
from agentbox.status.usage import Total, spend_by_work
from runs.models import Approval
from works.models import Attempt, Work


@dataclass(frozen=True)
class Card:
    work: Work
    reading: Reading
    agent: str
    # Each phase before `done`, as "past", "now" or "ahead".
    progress: list[str]
    lines: tuple[int, int] | None
    usage: Total
    approvals: list[Approval]


def cards_of(ids: list[str]) -> dict[str, Card]:
    attempts = Attempt.objects.only("work", "number", "role", "profile", "status", "question").order_by("number")
    pending = Approval.objects.filter(status=Approval.Status.PENDING).order_by("created_at")
    loaded = prefetch_for_reading(Work.objects.filter(pk__in=ids)).prefetch_related(
        "bindings", Prefetch("attempts", attempts), Prefetch("approvals", pending)
    )
    spends = spend_by_work(list(loaded))
    return {work.id: _card(work, spends[work.id].total) for work in loaded}


def _card(work: Work, usage: Total) -> Card:
    attempts = list(work.attempts.all())
    bound = next((binding.profile for binding in work.bindings.all() if binding.seat == work.seat), "")
    steps = [attempt for attempt in attempts if attempt.is_step]
    authors = [attempt.profile for attempt in steps if attempt.writes] or [attempt.profile for attempt in steps]
    phases: list[str] = list(work.table.phases)
    at = phases.index(work.phase)
    return Card(
        work,
        read_work(work),
        agent=bound or (authors[-1] if authors else ""),
        progress=["past" if index < at else "now" if index == at else "ahead" for index in range(len(phases) - 1)],
        lines=lines_of(work),
        usage=usage,
        approvals=list(work.approvals.all()),
    )
