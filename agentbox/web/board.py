"""The board: every open Work, by what it needs."""

from dataclasses import dataclass
from itertools import chain
from operator import attrgetter

from django.db.models import Case, Count, Q, Value, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentbox.api.views.work.works import matching
from agentbox.auth.guard import is_viewer
from agentbox.diagnostics.doctor import sandbox_health
from agentbox.status.groups import COLUMNS, FINISHED, UNFINISHED, paused_schedules
from agentbox.text import search_text
from agentbox.web.cards import Card, cards_of
from agentbox.web.first_run import first_run, is_first_run
from agentbox.web.user_records import active_projects
from runs.lifecycle.liveness import live_workers
from runs.lifecycle.release_freeze import open_releases
from schedules.findings import OPEN
from schedules.models import Finding
from works.models import Project, Work

SHOWN = 50
FINISHED_SHOWN = 20
# Counting all finished Works would take longer with every Work that ends.
FINISHED_COUNTED = 500
# "Needs you" is sorted by waiting time. Running Works keep their places, so that cards don't jump.
_ORDER = {"needs-you": attrgetter("updated_at"), "queued": attrgetter("priority", "created_at")}
_COLUMN = Case(*(When(condition, then=Value(name)) for name, condition in COLUMNS.items()))


@dataclass(frozen=True)
class Column:
    cards: list[Card]
    count: int
    has_uncounted: bool = False

    @property
    def left_out(self) -> int:
        return max(0, self.count - len(self.cards))


def _unfinished(search: str, projects: set[str]) -> dict[str, list[str]]:
    """The ids in each column. One query reads them all, so that a Work that moves on meanwhile has one card."""
    found = Work.objects.filter(UNFINISHED, matching(search)).annotate(column=_COLUMN)
    rows = found.values_list("id", "project_id", "column", "priority", "created_at", "updated_at", named=True)
    newest = sorted((row for row in rows if row.project_id in projects), key=attrgetter("created_at"), reverse=True)
    columns = {name: [row for row in newest if row.column == name] for name in COLUMNS}
    for name, order in _ORDER.items():
        columns[name].sort(key=order)
    return {name: [row.id for row in column] for name, column in columns.items()}


def _columns(search: str, project: str, active: set[str]) -> dict[str, Column]:
    """Build the board's columns. A removed Project's Works are left out, since they can't be steered or merged."""
    ids = _unfinished(search, active & {project} if project else active)
    shown = {name: column[:SHOWN] for name, column in ids.items()}
    finished = Work.objects.filter(FINISHED, matching(search), Q(project=project) if project else Q())
    finished = finished.exclude(project__in=Project.objects.exclude(removed_at=None))
    latest = finished.exclude(pk__in=[*chain(*shown.values())]).order_by("-updated_at").values_list("pk", flat=True)
    counted = list(latest[: FINISHED_COUNTED + 1])
    cards = cards_of([*chain(*shown.values()), *counted[:FINISHED_SHOWN]])
    columns = {name: Column([cards[key] for key in shown[name]], len(ids[name])) for name in COLUMNS}
    columns["finished"] = Column(
        [cards[key] for key in counted[:FINISHED_SHOWN]],
        min(len(counted), FINISHED_COUNTED),
        has_uncounted=len(counted) > FINISHED_COUNTED,
    )
    return columns


def board(request: HttpRequest) -> HttpResponse:
    search, project = (search_text(request.GET.get(name, "")) for name in ("q", "project"))
    projects = list(active_projects())
    columns = _columns(search, project, {each.id for each in projects})
    context = {
        **{name.replace("-", "_"): column for name, column in columns.items()},
        "search": search,
        "project": project,
        "projects": projects,
        "nothing_found": bool(search or project) and not any(column.count for column in columns.values()),
        "has_work": Work.objects.exists(),
        "first_run": first_run() if is_first_run() and not is_viewer(request) else None,
        "releases": open_releases().filter(project__removed_at=None).select_related("project").order_by("created_at"),
        "paused_schedules": paused_schedules().select_related("project"),
        "findings": Finding.objects.filter(OPEN, project__removed_at=None)
        .values("project", "project__name")
        .annotate(count=Count("pk"))
        .order_by("project__name"),
        "sandbox": sandbox_health(),
        "no_worker": bool(columns["queued"].count or columns["working"].count) and not live_workers(),
    }
    return render(request, "board/page.html", context)
