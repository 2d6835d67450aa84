"""The pages for one of a Project's checks or further reviews."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from agentbox.auth.guard import owners_only
from agentbox.inputs import to_action
from agentbox.inputs.fields import CheckInput, Input, ReviewInput, validated
from agentbox.web.forms.editing import RecordForm
from agentbox.web.forms.submit import redirect_after, submit, submit_button
from agentbox.web.projects.forms import CheckForm, ReviewForm
from agentbox.web.user_records import active_projects
from works.actor import Actor
from works.errors import Invalid
from works.models import Project

_KINDS: dict[str, tuple[type[RecordForm], type[Input]]] = {
    "check": (CheckForm, CheckInput),
    "review": (ReviewForm, ReviewInput),
}


@owners_only
def entry(request: HttpRequest, project_id: str, kind: str) -> HttpResponse:
    """Add a check or a review, or change or remove the one that the query's `name` gives."""
    project, field = get_object_or_404(active_projects(), pk=project_id), f"{kind}s"
    name, page = request.GET.get("name"), reverse("project", args=[project.id])
    known = next((each for each in getattr(project, field) if each["name"] == name), None)
    if name and not known:
        raise Http404
    form_class, serializer = _KINDS[kind]
    form = form_class(request.POST or None, initial=known)

    def store(new: dict[str, Any] | None, actor: Actor) -> Project:
        project.refresh_from_db()
        stored = getattr(project, field)
        if new and new["name"] != name and any(each["name"] == new["name"] for each in stored):
            raise Invalid("name", f"The Project has a {kind} of this name. Choose another.")
        entries = [new if each["name"] == name else each for each in stored] + ([] if known else [new])
        return to_action.project_action({field: list(filter(None, entries))}, actor, project)()

    def prepare(actor: Actor) -> Callable[[], str]:
        new = validated(serializer, form.cleaned_data)
        return redirect_after(lambda: store(new, actor), lambda _: page)

    if "remove" in request.POST:
        return submit_button(request, lambda actor: store(None, actor), to=page)
    context = {"form": form, "project": project, "known": known, "kind": kind}
    return submit(request, form, prepare) or render(request, "projects/entry.html", context)
