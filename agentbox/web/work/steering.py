"""Handles the forms that steer a Work and answer its agent's requests."""

import json
from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST
from rest_framework.fields import ListField

from agentbox.api.views.work.works import STEERING, steering_action
from agentbox.inputs.fields import Input, validated, with_version
from agentbox.inputs.works import AnswerInput
from agentbox.web.forms.submit import in_place, redirect_after, submit_button
from agentbox.web.forms.uploads import uploads_of
from agentbox.web.work.tasks import typed_tasks
from runs.approvals.answers import answer_approval
from runs.models import Approval
from works.actor import Actor
from works.errors import Invalid
from works.models import Work
from works.planning.budgets import LIMITS


def _typed(request: HttpRequest, serializer: type[Input]) -> dict[str, Any]:
    return {
        name: request.POST.getlist(name) if isinstance(field, ListField) else request.POST[name].replace("\r\n", "\n")
        for name, field in serializer().fields.items()
        if name in request.POST
    }


def _finding(entry: str) -> Any:
    try:
        return json.loads(entry)
    except (ValueError, RecursionError) as error:
        raise Invalid("findings", "A comment arrived damaged. Reload the page and send it again.") from error


@require_POST
def steer(request: HttpRequest, work_id: str, action: str) -> HttpResponse:
    # The message box has a second button, which asks its text as a question.
    action = "ask" if "as_question" in request.POST else action
    if action not in STEERING:
        raise Http404
    work, serializer = get_object_or_404(Work, pk=work_id), with_version(STEERING[action][1])

    def prepare(actor: Actor) -> Callable[[], str]:
        typed = _typed(request, serializer)
        if "findings" in typed:
            typed["findings"] = [_finding(entry) for entry in typed["findings"]]
        if "task-0-objective" in request.POST and action == "accept":
            typed["tasks"] = typed_tasks(work, request.POST)
        if "limits" in serializer().fields:
            typed["limits"] = {name: limit for name in LIMITS if (limit := request.POST.get(name))}
        if "attachments" in serializer().fields:
            typed["attachments"] = uploads_of(request)
        elif request.FILES:
            raise Invalid("attachments", "Only a message can have attachments. Remove them, or send it as a message.")
        return redirect_after(steering_action(action, work, typed, actor), lambda _: reverse("work", args=[work_id]))

    return in_place(request, prepare)


@require_POST
def answer(request: HttpRequest, approval_id: str) -> HttpResponse:
    approval, typed = get_object_or_404(Approval, pk=approval_id), _typed(request, AnswerInput)
    if typed.get("decision") == "always":
        typed |= {"decision": "allow", "remember": True}

    def act(actor: Actor) -> None:
        fields = validated(AnswerInput, typed)
        answer_approval(approval=approval, allow=fields.pop("decision") == "allow", actor=actor, **fields)

    return submit_button(request, act, to=reverse("work", args=[approval.work_id]))
