"""The board: every open Work, by what it needs."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentbox.api.works import find_works
from agentbox.doctor import sandbox_finding
from agentbox.web.attention import paused_schedules
from agentbox.web.cards import COLUMNS, Card, cards_of
from agentbox.web.first_run import first_run, is_first_run
from agentbox.web.own import active_projects
from runs.recovery import live_workers
from runs.releases.freeze import open_releases
from works.models import Work

SHOWN = 50
FINISHED_SHOWN = 20
# What needs a person goes by how long it has waited. Running Works keep their places, so that cards don't jump.
_ORDER = {"needs-you": ["updated_at"], "queued": ["priority", "created_at"], "finished": ["-updated_at"]}


@dataclass(frozen=True)
class Column:
    cards: list[Card]
    count: int

    @property
    def left_out(self) -> int:
        return max(0, self.count - len(self.cards))


def _column(name: str, found: QuerySet[Work]) -> Column:
    works = found.filter(COLUMNS[name]).order_by(*_ORDER.get(name, ["-created_at"]))
    limit = FINISHED_SHOWN if name == "finished" else SHOWN
    cards = cards_of(works, limit)
    return Column(cards, works.count() if len(cards) == limit else len(cards))


def board(request: HttpRequest) -> HttpResponse:
    search, project = (request.GET.get(name, "").replace("\0", "").strip()[:500] for name in ("q", "project"))
    found = find_works(q=search, **({"project": project} if project else {}))
    # A removed Project's Works can no longer be steered or merged. The audit still has them.
    found = found.filter(project__removed_at=None)
    columns: dict[str, Column] = {}
    for name in COLUMNS:
        # One that moves on while the columns are read must not get a second card.
        shown = [card.work.id for column in columns.values() for card in column.cards]
        columns[name] = _column(name, found.exclude(pk__in=shown))
    context = {
        **{name.replace("-", "_"): column for name, column in columns.items()},
        "search": search,
        "project": project,
        "projects": active_projects(),
        "nothing_found": bool(search or project) and not any(column.count for column in columns.values()),
        "has_work": Work.objects.exists(),
        "first_run": first_run() if is_first_run() else None,
        "releases": open_releases().filter(project__removed_at=None).select_related("project").order_by("created_at"),
        "paused_schedules": paused_schedules().select_related("project"),
        "sandbox": sandbox_finding(),
        "no_worker": bool(columns["queued"].count or columns["working"].count) and not live_workers(),
    }
    return render(request, "board/page.html", context)
