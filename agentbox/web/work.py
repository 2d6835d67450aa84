"""One Work's page, and its buttons."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from runs.models import Approval
from works.models import Profile, Work
from works.state import work_state


def show(request: HttpRequest, work_id: str, *, refusal: str = "") -> HttpResponse:
    work = get_object_or_404(Work.objects.select_related("project"), pk=work_id)
    state = work_state(work)
    attempts = list(work.attempts.select_related("input_handoff").order_by("number"))
    entries: list[Any] = [*attempts, *work.decisions.all(), *work.check_runs.all()]
    verdicts = {verdict.index: verdict for verdict in state.verdicts}
    context = {
        "work": work,
        "state": state,
        "timeline": [(entry._meta.model_name, entry) for entry in sorted(entries, key=lambda entry: entry.created_at)],
        "approvals": work.approvals.filter(status=Approval.Status.PENDING).order_by("created_at"),
        "bindings": sorted(work.bindings.all(), key=lambda binding: work.table.roles.index(binding.role)),  # type: ignore[arg-type]
        "profiles": Profile.objects.order_by("name").values_list("name", flat=True),
        "criteria": [(text, verdicts.get(index)) for index, text in enumerate(work.criteria)],
        "sandbox": attempts[-1].resolution["sandbox"] if attempts else None,
        "refusal": refusal,
        "typed": request.POST.get("text", ""),
    }
    return render(request, "work/page.html", context, status=409 if refusal else 200)
