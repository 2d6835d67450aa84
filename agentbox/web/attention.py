"""What needs the user, for the tab's title and for desktop notifications."""

from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, JsonResponse
from django.urls import reverse

from schedules.models import Schedule
from works.models import Integration, Work
from works.models.few import among
from works.models.work import CURRENT
from works.vocabulary import Status

STUCK_MERGES = Integration.STUCK
NEWEST = 30

_LAST_MERGE = Subquery(Integration.objects.filter(work=OuterRef("pk")).order_by("-created_at").values("status")[:1])


def whose_merge_is(*statuses: str) -> QuerySet[Any, Any]:
    """The ids of completed Works, by their latest merge."""
    unmerged = Work.objects.filter(pk=OuterRef("work"), status=Status.COMPLETED, merged_sha="")
    # A join or an EXISTS would let the database start from the Works.
    merges = Integration.objects.filter(superseded=False, status__in=statuses, work=Subquery(unmerged.values("pk")))
    return merges.values("work")


NEEDS_YOU = among(Work.objects.filter(status=Status.WAITING).values("pk"), whose_merge_is(*STUCK_MERGES))


def needing_you() -> QuerySet[Work]:
    return Work.objects.filter(NEEDS_YOU)


def ready_to_merge() -> QuerySet[Work]:
    unasked = Q(last_merge=None) | Q(last_merge=Integration.Status.WITHDRAWN)
    return Work.objects.alias(last_merge=_LAST_MERGE).filter(CURRENT, unasked, status=Status.COMPLETED)


def paused_schedules() -> QuerySet[Schedule]:
    """Those that paused themselves."""
    return Schedule.objects.present().filter(status=Schedule.Status.PAUSED).exclude(pause_reason="")


def what_it_needs(work: Work) -> str:
    stuck = work.integration.get_status_display() if work.integration else ""
    return work.get_reason_display() or stuck or "Ready to merge"


def _news(work: Work) -> dict[str, str]:
    reason = what_it_needs(work)
    return {
        "key": f"{work.id} {work.round} {reason} {work.reason_detail[:300]}",
        "title": work.title,
        "reason": reason,
        "url": reverse("work", args=[work.id]),
    }


def attention(request: HttpRequest) -> JsonResponse:
    groups = (works.prefetch_related("integrations") for works in (needing_you(), ready_to_merge()))
    news = [_news(work) for works in groups for work in works.order_by("-updated_at")[:NEWEST]]
    paused = [
        {"key": f"{s.id} {s.paused_at}", "title": s.name, "reason": "Paused", "url": reverse("schedule", args=[s.id])}
        for s in paused_schedules()
    ]
    return JsonResponse({"count": needing_you().count() + len(paused), "news": news + paused})
