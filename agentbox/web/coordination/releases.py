"""A release's page and its forms."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.inputs import to_action
from agentbox.web.forms.submit import in_place, redirect_after
from runs.models import Release, ReleaseStep
from runs.releases import gate
from runs.releases.conditions import LABELS, PUSHES, latest_steps
from runs.releases.manifest import left_out
from works.actor import Actor

Action = ReleaseStep.Action


def _page_of(release: Release) -> str:
    return reverse("release", args=[release.id])


@require_POST
def create(request: HttpRequest, project_id: str) -> HttpResponse:
    typed = {"project": project_id, "name": request.POST.get("name"), "required": request.POST.getlist("required")}
    return in_place(
        request, lambda actor: redirect_after(to_action.release_action(typed, actor), _page_of), leaves_page=True
    )


def show(request: HttpRequest, release_id: str) -> HttpResponse:
    release = get_object_or_404(Release.objects.select_related("project"), pk=release_id)
    project, is_open = release.project, release.status in Release.OPEN
    latest = latest_steps(release, release.revision)
    done = [step.action for step in release.steps.filter(revision=release.revision, status=ReleaseStep.Status.DONE)]
    failed = [action for action, step in latest.items() if step.status == ReleaseStep.Status.FAILED]
    is_tag_unpushed = Action.TAG in done and not set(done[done.index(Action.TAG) :]) & set(PUSHES)
    offers = [
        (Action.TAG, f"Tag this commit as {release.name}, on this machine.", ""),
        (
            Action.PUSH,
            f"Push it and its tag to {project.remote_url}, never by force.",
            _missing_setting(project.remote_url, "origin"),
        ),
        (Action.PUBLISH, project.publish_command, _missing_setting(project.publish_command, "publish command")),
    ]
    # If origin refuses the branch, offer to push only the tag.
    if Action.PUSH_TAG in latest or (is_tag_unpushed and Action.PUSH in failed):
        offers.insert(2, (Action.PUSH_TAG, f"Push {release.name}, and leave origin's {release.branch} as it is.", ""))
    unfinished = "A step failed" if failed else "Tag not pushed" if is_tag_unpushed and project.remote_url else ""
    context = {
        "finished": set(done) - set(failed) - ({Action.PUSH} if is_tag_unpushed else set()),
        "unfinished": unfinished if release.status == Release.Status.RELEASED else "",
        "release": release,
        "is_open": is_open,
        "is_busy": gate.is_busy(release),
        "may_ship": release.status != Release.Status.ABANDONED and not gate.obstacles(release),
        "conditions": [
            each | {"label": LABELS[each["name"]]} for each in sorted(release.conditions, key=itemgetter("ok"))
        ],
        "met_count": sum(each["ok"] for each in release.conditions),
        "steps": [(action, what, missing, latest.get(action)) for action, what, missing in offers],
        "evidence": release.evidence.order_by("created_at"),
        "required": release.required.order_by("created_at"),
        "left_out": left_out(release) if is_open else [],
    }
    return render(request, "coordination/release.html", context)


def _missing_setting(setting: str, name: str) -> str:
    return "" if setting else f"The Project has no {name}."


@require_POST
def act(request: HttpRequest, release_id: str, action: str) -> HttpResponse:
    release, posted = get_object_or_404(Release, pk=release_id), request.POST
    required = {*release.required.values_list("id", flat=True), *posted.getlist("add")} - set(posted.getlist("remove"))
    typed: dict[str, dict[str, Any]] = {
        "authorize": {"actions": posted.getlist("actions"), "revision": posted.get("revision")},
        "require": {"required": list(required)},
        "recheck": {},
        "abandon": {},
    }
    if action not in typed:
        raise Http404

    def prepare(actor: Actor) -> Callable[[], str]:
        return redirect_after(
            to_action.release_step_action(action, release, typed[action], actor), lambda _: _page_of(release)
        )

    return in_place(request, prepare)
