"""One Work's page, and its buttons."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from rest_framework.fields import ListField

from agentbox.api.inputs import AnswerInput, Input, validated
from agentbox.api.works import STEERING
from agentbox.web.submitting import REFUSALS, messages_of, perform
from runs.approvals import answer_approval
from runs.models import Approval
from works.actor import Actor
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


def _act(request: HttpRequest, work_id: str, shape: type[Input], action: Callable[..., object]) -> HttpResponse:
    def prepare(actor: Actor) -> Callable[[], str]:
        typed = {
            name: request.POST.getlist(name)
            if isinstance(field, ListField)
            else request.POST[name].replace("\r\n", "\n")
            for name, field in shape().fields.items()
            if name in request.POST
        }
        fields = validated(shape, typed)

        def act() -> str:
            action(actor=actor, **fields)
            return reverse("work", args=[work_id])

        return act

    try:
        return perform(request, prepare)
    except REFUSALS as error:
        return show(request, work_id, refusal=" ".join(text for texts in messages_of(error).values() for text in texts))


@require_POST
def steer(request: HttpRequest, work_id: str, action: str) -> HttpResponse:
    if action not in STEERING:
        raise Http404
    function, shape = STEERING[action]
    return _act(request, work_id, shape, partial(function, work=get_object_or_404(Work, pk=work_id)))


@require_POST
def answer(request: HttpRequest, approval_id: str) -> HttpResponse:
    approval = get_object_or_404(Approval, pk=approval_id)

    def action(*, actor: Actor, decision: str, note: str = "", remember: bool = False) -> None:
        answer_approval(approval=approval, allow=decision == "allow", note=note, actor=actor)

    return _act(request, approval.work_id, AnswerInput, action)
