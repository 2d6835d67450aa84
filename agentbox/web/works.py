"""The list of Works, and the form for a new one."""

from collections.abc import Callable

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from agentbox import intake
from agentbox.api.works import find_works
from agentbox.doctor import sandbox_finding
from agentbox.web.forms import WorkForm
from agentbox.web.submitting import submit
from runs.recovery import live_workers
from works.actor import Actor
from works.models import Profile, Project, Work
from works.vocabulary import Status

GROUPS = {
    "Needs you": [Status.WAITING],
    "Working": [Status.RUNNING],
    "Queued": [Status.QUEUED],
    "Paused": [Status.STOPPED, Status.DRAFT],
    "Finished": [Status.COMPLETED, Status.CANCELLED],
}
SHOWN_PER_GROUP = 50


def _first_steps() -> dict[str, bool]:
    return {"has_project": Project.objects.filter(removed_at=None).exists(), "has_profile": Profile.objects.exists()}


def board(request: HttpRequest) -> HttpResponse:
    search = request.GET.get("q", "").strip()[:500]
    found = find_works(q=search).select_related("project").prefetch_related("integrations").order_by("-created_at")
    groups = {title: list(found.filter(status__in=statuses)[:SHOWN_PER_GROUP]) for title, statuses in GROUPS.items()}
    completed = (
        found.filter(status=Status.COMPLETED, merged_sha="").exclude(head_sha=F("base_sha")).exclude(cleanup="done")
    )
    unmerged = list(completed[:SHOWN_PER_GROUP])
    groups["Finished"] = [work for work in groups["Finished"] if work not in unmerged]
    groups = {"Needs you": groups.pop("Needs you"), "To merge": unmerged, **groups}
    context = {
        "groups": {title: works for title, works in groups.items() if works},
        "shown_per_group": SHOWN_PER_GROUP,
        "search": search,
        "has_work": Work.objects.exists(),
        "sandbox": sandbox_finding(),
        "no_worker": bool(groups["Queued"]) and not live_workers(),
    }
    return render(request, "board.html", context | _first_steps())


def new_work(request: HttpRequest) -> HttpResponse:
    if not all(_first_steps().values()):
        return redirect("board")
    form = WorkForm(request.POST or None)

    def prepare(actor: Actor) -> Callable[[], str]:
        create = intake.work_action(form.as_request(), actor)
        return lambda: reverse("work", args=[create().id])

    return submit(request, form, prepare) or render(request, "new_work.html", {"form": form})
