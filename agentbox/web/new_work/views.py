"""The page for a new Work."""

from collections.abc import Callable

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from agentbox.auth.guard import owners_only
from agentbox.inputs import to_action
from agentbox.status.groups import UNFINISHED
from agentbox.text import search_text
from agentbox.web.forms.submit import submit, submit_button
from agentbox.web.forms.uploads import uploads_of
from agentbox.web.new_work.form import WorkForm
from agentbox.web.new_work.recommend import AssessForm
from agentbox.web.user_records import active_projects
from works.actor import Actor
from works.config.templates import remove_template
from works.models import Template, Work


@owners_only
def new_work(request: HttpRequest) -> HttpResponse:
    form = WorkForm(request.POST or None, request.GET)

    def prepare(actor: Actor) -> Callable[[], str]:
        fields = form.as_request() | {"attachments": uploads_of(request)}
        page = "comparison" if "executors" in fields else "work"
        create = (to_action.comparison_action if page == "comparison" else to_action.work_action)(fields, actor)
        wanted = form.as_template()
        save = wanted and to_action.template_action(wanted, actor, Template.objects.filter(name=wanted["name"]).first())

        @transaction.atomic
        def act() -> str:
            if save:
                save()
            return reverse(page, args=[create().id])

        return act

    context = {"form": form, "questions": AssessForm(label_suffix=""), "has_projects": active_projects().exists()}
    context["templates"] = Template.objects.order_by("name")
    return submit(request, form, prepare) or render(request, "new_work.html", context)


@require_POST
def delete_template(request: HttpRequest, template_id: str) -> HttpResponse:
    template = get_object_or_404(Template, pk=template_id)
    return submit_button(request, lambda actor: remove_template(template=template, actor=actor), to=reverse("new-work"))


@require_GET
def same_task(request: HttpRequest) -> HttpResponse:
    reference = search_text(request.GET.get("task_ref", ""))
    works = Work.objects.filter(UNFINISHED, task_ref__iexact=reference).exclude(task_ref="")
    return render(request, "same_task.html", {"works": works.order_by("-created_at")[:5]})
