"""What needs the user, for the tab's title and for desktop notifications."""

from django.http import HttpRequest, JsonResponse
from django.urls import reverse

from agentbox.auth.guard import is_viewer
from agentbox.status.groups import needing_you, paused_schedules, ready_to_merge
from agentbox.status.reading import notification_title, prefetch_for_reading
from agentbox.web.rendering.tags import worded_for
from works.models import Work

NEWEST = 30


def _notice(work: Work, for_viewer: bool) -> dict[str, str]:
    reason = worded_for(notification_title(work), for_viewer)
    return {
        "key": f"{work.id} {work.round} {reason} {work.reason_detail[:300]}",
        "title": work.title,
        "reason": reason,
        "url": reverse("work", args=[work.id]),
    }


def attention(request: HttpRequest) -> JsonResponse:
    notices = [
        _notice(work, is_viewer(request))
        for works in (needing_you(), ready_to_merge())
        for work in prefetch_for_reading(works).order_by("-updated_at")[:NEWEST]
    ]
    paused = [
        {"key": f"{s.id} {s.paused_at}", "title": s.name, "reason": "Paused", "url": reverse("schedule", args=[s.id])}
        for s in paused_schedules()
    ]
    return JsonResponse({"count": needing_you().count() + len(paused), "news": notices + paused})
