"""Finds what was merged, finished, failed over and got stuck in a period."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest

from agentbox.insights.period import Period
from agentbox.status.groups import NEEDS_YOU, needing_you
from agentbox.status.reading import Reading, prefetch_for_reading, read_work
from agentbox.status.usage import Spend, spend_by_work
from works.models import Decision, LedgerEntry, Work
from works.models.history import FAILOVERS
from works.system.lookups import besides
from works.vocabulary import Reason, Status

# What needs a person comes first.
KINDS = {"stuck": "Got stuck", "finished": "Finished", "merged": "Merged", "failed_over": "Failed over"}


@dataclass(frozen=True)
class Happening:
    at: datetime
    work: Work
    # Where the Work stands now.
    reading: Reading
    spend: Spend
    # For a failover: from which Profile to which, and why.
    detail: str


@dataclass(frozen=True)
class Happenings:
    # By kind: how many there were, and the latest of them.
    counts: dict[str, int]
    latest: dict[str, list[Happening]]
    # How many Works have needed a person since before the period.
    stuck_before: int

    @property
    def headline(self) -> str:
        return ", ".join(f"{count} {KINDS[kind].lower()}" for kind, count in self.counts.items() if count)


def happenings_in(period: Period, *, most: int) -> Happenings:
    """`most` limits how many of each kind are listed."""
    since, until = period.since, period.until
    assert since
    # A Work that changed in the period was last updated since it began. Naming both shelves lets the index find it.
    touched = Work.objects.filter(period.in_project(), shelf__in=("current", "history"), updated_at__gte=since)
    # A task is merged as part of its split, and a judge has nothing to merge.
    whole = touched.filter(besides(parent=None), judging=None)
    finished = whole.filter(besides(status=Status.COMPLETED), ~NEEDS_YOU, merged_sha="")
    waiting = needing_you().filter(period.in_project()).exclude(reason=Reason.EDIT)
    stuck = _rows(waiting.annotate(at=_stuck_at()))
    failovers = Decision.objects.filter(FAILOVERS, period.covers(), period.in_project("work__project"))
    found = {
        "stuck": stuck,
        "finished": _rows(finished.annotate(at=_last_change(new__status=Status.COMPLETED))),
        "merged": _rows(whole.exclude(merged_sha="").annotate(at=_last_change(new__has_key="merged_sha"))),
        "failed_over": list(failovers.values_list("created_at", "work", "text")),
    }
    within = {
        kind: sorted((row for row in rows if since <= row[0] and not (until and until <= row[0])), reverse=True)
        for kind, rows in found.items()
    }
    shown = {kind: rows[:most] for kind, rows in within.items()}
    works = prefetch_for_reading(Work.objects.all()).in_bulk({row[1] for rows in shown.values() for row in rows})
    spends = spend_by_work(list(works.values()))
    return Happenings(
        counts={kind: len(rows) for kind, rows in within.items()},
        latest={
            kind: [Happening(at, works[key], read_work(works[key]), spends[key], detail) for at, key, detail in rows]
            for kind, rows in shown.items()
        },
        stuck_before=sum(row[0] < since for row in stuck),
    )


def _last_change(**how: str) -> Coalesce:
    """The time of the Work's last ledger row that matches `how`. Unlike `updated_at`, it ignores later changes."""
    entries = LedgerEntry.objects.filter(entity_id=OuterRef("pk"), **how).order_by("-id")
    return Coalesce(Subquery(entries.values("created_at")[:1]), "updated_at")


def _stuck_at() -> Greatest:
    """When the Work got stuck. A stuck merge or a conflicting pull request changes its own record, not the Work."""
    of_merge = Q(entity="integration") | Q(entity="pullrequest", new__conflicts=True)
    merges = LedgerEntry.objects.filter(of_merge, work=OuterRef("pk")).order_by("-id")
    return Greatest(
        _last_change(new__has_key="status"), Coalesce(Subquery(merges.values("created_at")[:1]), "created_at")
    )


def _rows(works: QuerySet[Any]) -> Sequence[tuple[datetime, str, str]]:
    return [(at, key, "") for at, key in works.values_list("at", "pk")]
