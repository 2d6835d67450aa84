"""Queries for the groups that Works fall into: those that need you, are working, are ready to merge or finished."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from runs.models import PullRequest
from schedules.models import Schedule
from works.models import Comparison, Concern, Integration, Work
from works.models.work import CURRENT, HISTORY
from works.system.lookups import among, besides
from works.vocabulary import Status

_UNDER_WAY = (Integration.Status.QUEUED, Integration.Status.CHECKING)
_UNMERGED = Work.objects.filter(pk=OuterRef("work"), status=Status.COMPLETED, merged_sha="", project__removed_at=None)
_LAST_MERGE = Subquery(Integration.objects.filter(work=OuterRef("pk")).order_by("-created_at").values("status")[:1])


def whose_merge_is(*statuses: str) -> QuerySet[Any, Any]:
    """The ids of completed Works, by their latest merge."""
    # A join or an EXISTS would let the database start from the Works.
    merges = Integration.objects.filter(superseded=False, status__in=statuses, work=Subquery(_UNMERGED.values("pk")))
    return merges.values("work")


_CONFLICTS_ON_GITHUB = PullRequest.objects.filter(status=PullRequest.Status.OPEN, conflicts=True).filter(
    work=Subquery(_UNMERGED.filter(head_sha=OuterRef("pushed_sha")).exclude(cleanup=Work.Cleanup.DONE).values("pk"))
)
_OPEN_CONCERNS = Concern.objects.filter(
    work=OuterRef("pk"), commit=OuterRef("head_sha"), withdrawn=False, accepted_by=""
)
# With "merge when green", and for a split's task, nobody expects to press Merge, so they must be told of a concern.
_HELD_BY_A_CONCERN = (
    Work.objects.filter(CURRENT, besides(status=Status.COMPLETED), Exists(_OPEN_CONCERNS), project__removed_at=None)
    .exclude(merge_when_green_by="", parent=None)
    .exclude(Exists(Comparison.objects.filter(pk=OuterRef("comparison"), chosen=None)))
)
# The query for `Reading.needs_you`. A Work with an intent is being stopped or rewound.
NEEDS_YOU = among(
    Work.objects.filter(status=Status.WAITING, intent="").values("pk"),
    whose_merge_is(*Integration.STUCK),
    _CONFLICTS_ON_GITHUB.exclude(work__in=whose_merge_is(*_UNDER_WAY)).values("work"),
    _HELD_BY_A_CONCERN.values("pk"),
)
# A Work that was cleaned up can still be merged, which makes it unfinished again.
_MERGE_PENDING = whose_merge_is(*_UNDER_WAY, *Integration.STUCK)

UNFINISHED = among(Work.objects.filter(CURRENT).values("pk"), _MERGE_PENDING)
FINISHED = HISTORY & ~Q(pk__in=_MERGE_PENDING)
# An unfinished Work is in the first of these that it matches.
COLUMNS = {
    "needs-you": NEEDS_YOU,
    "working": Q(status__in=(Status.RUNNING, Status.WAITING)) | Q(pk__in=whose_merge_is(*_UNDER_WAY)),
    "queued": Q(status=Status.QUEUED),
    "paused": Q(status__in=(Status.STOPPED, Status.DRAFT)),
    "ready": Q(status=Status.COMPLETED),
}


def needing_you() -> QuerySet[Work]:
    return Work.objects.filter(NEEDS_YOU)


def ready_to_merge() -> QuerySet[Work]:
    unasked = Q(last_merge=None) | Q(last_merge=Integration.Status.WITHDRAWN)
    return Work.objects.alias(last_merge=_LAST_MERGE).filter(CURRENT, unasked, ~NEEDS_YOU, status=Status.COMPLETED)


def paused_schedules() -> QuerySet[Schedule]:
    """The Schedules that paused themselves."""
    return Schedule.objects.present().filter(status=Schedule.Status.PAUSED).exclude(pause_reason="")
