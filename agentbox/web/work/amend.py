"""The page that amends a Work's objective and criteria."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.api.views.work.works import steering_action
from agentbox.auth.guard import owners_only
from agentbox.web.forms.editing import RecordForm
from agentbox.web.forms.fields import Criteria, Text, line
from agentbox.web.forms.submit import in_place, redirect_after, submit
from agentbox.web.work.header import find_work
from runs.github.issues import refresh_action
from works.actor import Actor
from works.config.versions import version_of


class AmendForm(RecordForm):
    objective = Text(rows=6, autofocus=True)
    criteria = Criteria("One a line.")
    reason = line("Why, for its agents", autocomplete="off")
    layout = {"": "objective criteria reason"}  # noqa: RUF012


@owners_only
def amend(request: HttpRequest, work_id: str) -> HttpResponse:
    work = find_work(work_id)
    form = AmendForm(request.POST or None, initial={"objective": work.objective, "criteria": work.criteria})
    page = reverse("work", args=[work.id])

    def prepare(actor: Actor) -> Callable[[], str]:
        fields = form.cleaned_data | {"version": version_of(work)}
        return redirect_after(steering_action("amend", work, fields, actor), lambda _: page)

    return submit(request, form, prepare) or render(
        request, "work/amend.html", {"form": form, "work": work, "back": page}
    )


@require_POST
def refresh(request: HttpRequest, work_id: str) -> HttpResponse:
    work, page = find_work(work_id), reverse("work", args=[work_id])
    return in_place(request, lambda actor: redirect_after(refresh_action(work=work, actor=actor), lambda _: page))
