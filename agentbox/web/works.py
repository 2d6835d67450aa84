"""The page for a new Work."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from agentbox import intake
from agentbox.web.cards import FINISHED
from agentbox.web.coordination.assessing import AssessForm
from agentbox.web.going import then
from agentbox.web.own import active_projects
from agentbox.web.submitting import submit
from agentbox.web.work_form import WorkForm
from works.actor import Actor
from works.models import Work


def new_work(request: HttpRequest) -> HttpResponse:
    form = WorkForm(request.POST or None, request.GET)

    def prepare(actor: Actor) -> Callable[[], str]:
        return then(intake.work_action(form.as_request(), actor), lambda work: reverse("work", args=[work.id]))

    context = {"form": form, "questions": AssessForm(label_suffix=""), "has_projects": active_projects().exists()}
    return submit(request, form, prepare) or render(request, "new_work.html", context)


@require_GET
def same_task(request: HttpRequest) -> HttpResponse:
    reference = request.GET.get("task_ref", "").replace("\0", "").strip()[:500]
    works = Work.objects.filter(task_ref__iexact=reference).exclude(task_ref="").exclude(FINISHED)
    return render(request, "same_task.html", {"works": works.order_by("-created_at")[:5]})
