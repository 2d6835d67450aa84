"""The Insights page, and the advice on New Work."""

import json
from datetime import timedelta
from typing import Any
from urllib.parse import unquote, urlencode
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET

from agentbox.insights.advice import LATEST_WORKS, advice_for
from agentbox.insights.happenings import KINDS, happenings_in
from agentbox.insights.period import Period, parse_bound, start_of
from agentbox.insights.scoreboard import scoreboard_in
from agentbox.insights.spending import GROUPINGS, Group, named, spending_in
from agentbox.notifications import daily, destinations
from agentbox.web.insights.charts import Measure, bars_of
from agentbox.web.insights.last_visit import visit_of
from agentbox.web.user_records import active_projects
from schedules.triggers import time_zones
from works.errors import EnvironmentFault, Invalid

DAYS = ("7", "30", "90")
SPANS = {"12h": "12 hours", "24h": "24 hours", "7d": "7 days"}
LISTED, BARS = 30, 6
_TITLES = {"project": "By Project", "profile": "By agent", "role": "By Role", "work": "By Work"}


@require_GET
def show(request: HttpRequest) -> HttpResponse:
    asked, visit = request.GET, visit_of(request)
    zone = ZoneInfo(time_zones().get(unquote(request.COOKIES.get("agentbox_zone", "")).lower(), "UTC"))
    projects = list(active_projects())
    project = next((each.id for each in projects if each.id == asked.get("project")), "")
    days = asked["days"] if asked.get("days") in DAYS else DAYS[0]
    since, problem = visit.since, ""
    try:
        since = parse_bound("since", asked["since"], zone) if asked.get("since") else since
    except Invalid as error:
        problem = error.detail
    found = happenings_in(Period(since, project=project), most=LISTED)
    first_day = timezone.localdate(timezone=zone) - timedelta(days=int(days) - 1)
    period = Period(start_of(first_day, zone), zone=zone, project=project)
    context = {
        "projects": projects,
        "project": project,
        "spans": SPANS,
        "since": since,
        "visit": None if asked.get("since") and not problem else visit,
        "problem": problem,
        "found": found,
        "kinds": [(kind, title, found.counts[kind], found.latest[kind]) for kind, title in KINDS.items()],
        "daily": _daily(),
        "all_days": DAYS,
        "days": days,
        "zone": zone,
        **_spending(period, int(days), asked.get("measure", "")),
        "scores": [score for score in scoreboard_in(period) if score.failovers.of],
    }
    with timezone.override(zone):
        response = render(request, "insights/page.html", context)
    # A page for one Project or another period may not show all that is new, so it does not count as a visit.
    if context["visit"] and not project:
        visit.remember(response)
    return response


def _spending(period: Period, days: int, measure_name: str) -> dict[str, Any]:
    assert period.since
    spending, first_day = spending_in(period, GROUPINGS), period.since.date()
    measure = Measure.of(measure_name, spending.total)
    by_day = {group.key: group for group in spending.groups["day"]}
    dates = [(first_day + timedelta(days=number)).isoformat() for number in range(days)]
    query = {"format": "csv", "since": first_day, "timezone": period.zone, "project": period.project}

    def csv_of(by: str) -> str:
        return f"{reverse('api:usage')}?{urlencode({'by': by} | {name: each for name, each in query.items() if each})}"

    def chart(by: str) -> dict[str, Any]:
        largest = sorted(spending.groups[by], key=lambda group: -(measure.amount(group) or 0))
        bars = bars_of(named(by, largest[:BARS]), measure)
        return {"by": by, "title": _TITLES[by], "bars": bars, "more": len(largest) - len(bars), "csv": csv_of(by)}

    columns = bars_of([by_day.get(day) or Group(key=day) for day in dates], measure)
    return {
        "total": spending.total,
        "never_merged": bars_of([spending.total], measure)[0],
        "measure": measure,
        "columns": columns,
        "highest": max(columns, key=lambda bar: bar.size),
        "days_csv": csv_of("day"),
        "charts": [chart(by) for by in _TITLES],
    }


def _daily() -> dict[str, Any]:
    try:
        at = daily.time_of_day()
        return {"at": at and f"{at:%H:%M}, {at.tzinfo} time", "has_address": bool(destinations.configured())}
    except EnvironmentFault as error:
        return {"problem": error.detail}


@require_GET
def advice(request: HttpRequest) -> HttpResponse:
    project = active_projects().filter(pk=request.GET.get("project", "").replace("\0", "")).first()
    found = advice_for(project.id if project else "")
    context = {"advice": found, "scores": [score for score in found.scores if score.works], "latest": LATEST_WORKS}
    return render(request, "insights/advice.html", context | {"fill": json.dumps({"agent": found.profile})})
