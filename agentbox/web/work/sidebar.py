"""The sidebar beside the timeline: a Work's agents, evidence, usage and sandbox."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agentbox.demo.profiles import is_scripted
from agentbox.status.evidence import evidence_of
from agentbox.status.usage import rounded, spend_by_work
from agentbox.web.work.header import find_work, render_tab
from agentbox.web.work.history import attempts_of
from runs.actions.previews import preview_of
from works.models import Attempt, Profile, Work
from works.planning.budgets import own_meters


def show(request: HttpRequest, work_id: str) -> HttpResponse:
    """Show the sidebar as a tab of its own, for narrow screens."""
    work = find_work(work_id)
    return render_tab(request, work, "details", **side_of(work, attempts_of(work)))


def side_of(work: Work, attempts: list[Attempt]) -> dict[str, Any]:
    bindings = sorted(
        work.bindings.all(), key=lambda binding: work.table.steps.index(work.table.step_of(**binding.seat))
    )
    is_demo = any(is_scripted(binding.profile) for binding in bindings)
    names = Profile.objects.order_by("name").values_list("name", flat=True)
    latest = next((attempt for attempt in reversed(attempts) if not attempt.question), None)
    return {
        "bindings": bindings,
        "profiles": [name for name in names if is_demo or not is_scripted(name)],
        "evidence": evidence_of(work, [attempt for attempt in attempts if attempt.is_step]),
        "preview": preview_of(work) if work.project.preview_command else None,
        "usage": spend_by_work([work])[work.id].total,
        "meters": own_meters(work),
        "context_fill": _context_fill(latest.usage or {}) if latest else None,
        "latest": latest,
    }


def _context_fill(usage: dict[str, Any]) -> dict[str, Any] | None:
    used, size = usage.get("context_used"), usage.get("context_size")
    if used is None or not size:
        return None
    return {"percent": round(100 * used / size), "text": f"{rounded(used)} of {rounded(size)}"}
