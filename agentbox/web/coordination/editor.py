"""Edits one file of a direct edit in the browser."""

import re
from collections.abc import Callable

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from agentbox.auth.guard import owners_only
from agentbox.inputs.coordination import EditInput
from agentbox.inputs.fields import validated
from agentbox.web.forms.submit import redirect_after, submit
from agentbox.web.work.diff import rows_between
from runs.actions.direct_edit import ShownFile, batch_action, show_file
from works.actor import Actor
from works.errors import AgentBoxError
from works.models import Work


class FileForm(forms.Form):
    content = forms.CharField(
        required=False,
        strip=False,
        widget=forms.Textarea({"class": "mono editor", "spellcheck": "false", "wrap": "off", "autofocus": True}),
    )
    summary = forms.CharField(required=False, max_length=200, label="What changed", label_suffix="")
    sha256 = forms.CharField(required=False, widget=forms.HiddenInput({"data-base": True}))
    crlf = forms.BooleanField(required=False, widget=forms.HiddenInput)


def _obstacle(file: ShownFile) -> str:
    """Why the file can't be edited in a text area without corrupting it, or "" if it can."""
    if file.content is None or "\0" in file.content:
        return "This file is not UTF-8 text."
    if len(endings := set(re.findall(r"\r\n|\r|\n", file.content))) > 1 or endings == {"\r"}:
        return "This file has line ends that a browser would change."
    return "This file holds a secret, which is not shown." if file.masked else ""


@owners_only
def edit(request: HttpRequest, work_id: str) -> HttpResponse:
    work, path = get_object_or_404(Work, pk=work_id), request.GET.get("path", "").strip()
    context: dict[str, object] = {"work": work, "path": path}
    form = FileForm(request.POST or None)
    if not form.is_bound:
        try:
            if file := show_file(work, path):
                form.initial = {"content": file.content, "sha256": file.sha256, "crlf": "\r\n" in (file.content or "")}
                context["obstacle"] = _obstacle(file)
        except AgentBoxError as error:
            return render(request, "coordination/file.html", context | {"refusal": error.detail})

    def prepare(actor: Actor) -> Callable[[], str]:
        typed = form.cleaned_data
        content = re.sub(r"\r?\n", "\r\n" if typed["crlf"] else "\n", typed["content"])
        change = {"op": "delete"} if "delete" in request.POST else {"op": "write", "content": content}
        operation = change | {"path": path, "sha256": typed["sha256"] or None}
        fields = validated(EditInput, {"operations": [operation], "summary": typed["summary"]})
        return redirect_after(batch_action(work=work, actor=actor, **fields), lambda _: reverse("work", args=[work.id]))

    if done := submit(request, form, prepare):
        return done
    if form.has_error(NON_FIELD_ERRORS):
        context |= _conflict_context(form, work, path)
    return render(request, "coordination/file.html", context | {"form": form})


def _conflict_context(form: FileForm, work: Work, path: str) -> dict[str, object]:
    """If the file has changed since it was opened, compare it with the typed text, and let a second save replace it."""
    try:
        file = show_file(work, path)
    except AgentBoxError:
        return {}
    digest = file.sha256 if file else ""
    if digest == form.data.get("sha256", ""):
        return {}
    form.errors.clear()
    form.add_error(None, f"{path} has {'changed' if file else 'gone'} since you opened it, so nothing was saved.")
    if file and (obstacle := _obstacle(file)):
        form.add_error(None, obstacle)
        return {}
    form.data = {**dict(form.data.items()), "sha256": digest}
    stored = (file.content or "") if file else ""
    return {"has_moved": True, "rows": rows_between(stored, form.data.get("content", ""))}
