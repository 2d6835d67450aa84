"""Adds a dependency to a Work, or takes one away."""

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.inputs.coordination import DependInput
from agentbox.inputs.fields import validated
from agentbox.status.groups import UNFINISHED
from agentbox.web.forms.submit import submit_button
from runs.actions.relations.dependencies import depend_on
from works.actor import Actor
from works.models import Work

MAX_CHOICES = 200


def open_works() -> QuerySet[Work]:
    return Work.objects.filter(UNFINISHED).select_related("project").order_by("-created_at")[:MAX_CHOICES]


@require_POST
def change_dependencies(request: HttpRequest, work_id: str) -> HttpResponse:
    work = get_object_or_404(Work, pk=work_id)

    @transaction.atomic
    def change(actor: Actor) -> None:
        wanted = {*work.depends_on.values_list("id", flat=True), *request.POST.getlist("add")}
        fields = validated(DependInput, {"depends_on": list(wanted - set(request.POST.getlist("remove")))})
        depend_on(work=work, actor=actor, **fields)

    return submit_button(request, change, to=reverse("work", args=[work.id]))
