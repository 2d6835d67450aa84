"""API routes that sum up a period: what happened, what it cost, and how each agent did."""

from dataclasses import replace
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentbox.api.base import query_of
from agentbox.api.pagination import OffsetQuery, page_by_offset
from agentbox.inputs.fields import project_reference
from agentbox.insights.happenings import happenings_in
from agentbox.insights.period import Period, parse_bound
from agentbox.insights.scoreboard import scoreboard_in
from agentbox.insights.spending import GROUPINGS, named, spending_in
from agentbox.insights.spreadsheet import as_csv
from agentbox.outputs import insights as outputs
from schedules.triggers import checked_timezone

_FORMS = "A span such as 12h or 7d, a date, or an ISO 8601 time."


class PeriodQuery(s.Serializer[Any]):
    since = s.CharField(required=False, help_text=f"{_FORMS} By default, from the beginning.")
    until = s.CharField(required=False, help_text=f"{_FORMS} A date is included.")
    timezone = s.CharField(default="UTC", max_length=100, help_text="Where days end, such as Europe/Berlin.")
    project = project_reference(required=False)


def period_of(query: dict[str, Any]) -> Period:
    zone = ZoneInfo(checked_timezone(query["timezone"]))
    bounds = {name: parse_bound(name, query[name], zone) for name in ("since", "until") if name in query}
    return Period(bounds.get("since"), bounds.get("until"), zone, query["project"].id if "project" in query else "")


class SummaryQuery(PeriodQuery):
    since = s.CharField(required=False, help_text=f"{_FORMS} By default, 24 hours before the end.")
    limit = s.IntegerField(default=50, min_value=1, max_value=200, help_text="How many of each kind are listed.")


class Summary(APIView):
    @extend_schema(parameters=[SummaryQuery], responses=outputs.SummaryOutput)
    def get(self, request: Request) -> Response:
        """What got stuck, finished, was merged and failed over in a period, newest first, and what was spent."""
        query = query_of(request, SummaryQuery)
        period = period_of(query)
        period = replace(period, since=period.since or (period.until or timezone.now()) - timedelta(hours=24))
        found = happenings_in(period, most=query["limit"])
        whole = {"since": period.since, "until": period.until, "usage": spending_in(period, ()).total}
        counts = {"counts": found.counts, "stuck_before": found.stuck_before}
        return Response(outputs.SummaryOutput({**whole, **counts, **found.latest}).data)


class UsageQuery(PeriodQuery, OffsetQuery):
    by = s.ChoiceField(GROUPINGS, default="day")
    format = s.ChoiceField(["json", "csv"], default="json", help_text="CSV has every row, in one answer.")


class UsageReport(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """An error is JSON, whatever `format` asks for."""
        return JSONRenderer(), JSONRenderer.media_type

    @extend_schema(
        parameters=[UsageQuery],
        responses={(200, "application/json"): outputs.UsageReportOutput, (200, "text/csv"): str},
    )
    def get(self, request: Request) -> HttpResponse:
        """The cost, tokens and agent minutes of the Attempts that started in a period.

        Days come in order, and other rows with the costliest first.
        """
        query = query_of(request, UsageQuery)
        by, spending = query["by"], spending_in(period_of(query), [query["by"]])
        if query["format"] == "csv":
            headers = {"Content-Disposition": f'attachment; filename="usage-by-{by}.csv"'}
            return HttpResponse(as_csv(by, named(by, spending.groups[by])), "text/csv; charset=utf-8", headers=headers)
        page = page_by_offset(request, spending.groups[by], query)
        named(by, page["results"])
        return Response(outputs.UsageReportOutput(page | {"by": by, "total": spending.total}).data)


class ScoreboardQuery(PeriodQuery, OffsetQuery):
    pass


class Scoreboard(APIView):
    @extend_schema(parameters=[ScoreboardQuery], responses=outputs.ScoreboardOutput)
    def get(self, request: Request) -> Response:
        """How each Profile did on the Works that were created in a period."""
        query = query_of(request, ScoreboardQuery)
        return Response(outputs.ScoreboardOutput(page_by_offset(request, scoreboard_in(period_of(query)), query)).data)
