"""API routes for Schedules, Occurrences and Findings."""

from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Collection, Resource, creates, nested_list, post
from agentbox.api.filters import filter_by
from agentbox.auth.guard import open_to_viewers
from agentbox.inputs import to_action
from agentbox.inputs.fields import validated
from agentbox.inputs.idempotency import Answer
from agentbox.inputs.schedules import DismissInput, PreviewInput, ScheduleInput
from agentbox.outputs.records import Output, Versioned
from schedules import findings, forecast
from schedules.actions import remove_schedule, trigger_now
from schedules.models import Finding, Occurrence, Schedule
from schedules.triggers import Trigger
from works.planning.budgets import meters_of

# The fields that each route sets, by the route's last segment. The pages use this too.
SWITCHES = {"pause": {"paused": True}, "resume": {"paused": False}, "go-live": {"shadow": False}}


class MeterOutput(s.Serializer[Any]):
    period = s.CharField()
    measure = s.CharField()
    used = s.FloatField()
    limit = s.FloatField(allow_null=True)


class ScheduleOutput(Versioned):
    paused = s.BooleanField()
    trigger_text = s.CharField(source="timing")
    next_times = s.SerializerMethodField()
    budget = s.SerializerMethodField()
    shadow_report = s.SerializerMethodField()

    class Meta:
        model = Schedule
        exclude = ("seen_revision",)

    def get_next_times(self, schedule: Schedule) -> list[datetime]:
        return forecast.next_times(schedule)

    @extend_schema_field(MeterOutput(many=True))
    def get_budget(self, schedule: Schedule) -> Any:
        return MeterOutput(meters_of(schedule.budget), many=True).data

    def get_shadow_report(self, schedule: Schedule) -> dict[str, int]:
        return forecast.shadow_report(schedule)


class TriggeredOutput(ScheduleOutput):
    occurrence = s.CharField()


class OccurrenceOutput(Output):
    class Meta:
        model = Occurrence
        exclude = ("follows_work",)


class FindingOutput(Output):
    class Meta:
        model = Finding
        exclude = ("key",)


class PreviewOutput(s.Serializer[Any]):
    times = s.ListField(child=s.CharField(), help_text="ISO 8601, with the offset of the trigger's time zone.")
    text = s.CharField()


def _switch(name: str, description: str) -> Any:
    def view(self: "Schedules", request: Request, pk: str) -> Response:
        return self.acknowledge(partial(to_action.schedule_action, SWITCHES[name], self.actor))

    view.__name__, view.__doc__ = name.replace("-", "_"), description
    return post(None, ScheduleOutput, url_path=name)(view)


class Schedules(Collection):
    queryset = Schedule.objects.present().select_related("budget")
    serializer_class = ScheduleOutput
    filters = filter_by(Schedule, "project", "kind", "status", "name")

    @creates(ScheduleInput, ScheduleOutput)
    def create(self, request: Request) -> Response:
        return self.run_creation(to_action.schedule_action)

    @extend_schema(request=ScheduleInput)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a Schedule. A `policy` changes only the keys it names; a `work` or `trigger` replaces the old one."""
        return Response(ScheduleOutput(to_action.schedule_action(request.data, self.actor, self.get_object())()).data)

    def destroy(self, request: Request, pk: str) -> Response:
        remove_schedule(schedule=self.get_object(), actor=self.actor)
        return Response(status=204)

    @post(None, TriggeredOutput)
    def trigger(self, request: Request, pk: str) -> Response:
        """Create an Occurrence now, even while paused or backing off. The Schedule's other limits still apply."""

        def answer(schedule: Schedule) -> Answer:
            occurrence = trigger_now(schedule=schedule, actor=self.actor)
            return 202, {**ScheduleOutput(schedule).data, "occurrence": occurrence.id, "job": None}

        return self.run_once(lambda: partial(answer, self.get_object()))

    pause = _switch("pause", "Pause the Schedule. A Work that it has already started continues.")
    resume = _switch("resume", "Resume the Schedule from now, and reset its failure count.")
    go_live = _switch("go-live", "Leave shadow mode.")

    occurrences = nested_list(
        "occurrences",
        lambda schedule: schedule.occurrences,
        OccurrenceOutput,
        *("status", "decision"),
        about="The Schedule's Occurrences",
        newest=True,
    )

    @open_to_viewers
    @extend_schema(request=PreviewInput, responses=PreviewOutput)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """The times at which a trigger would fire."""
        fields = validated(PreviewInput, request.data)
        trigger = Trigger(**fields["trigger"])
        times = trigger.times_after(fields.get("after") or timezone.now().replace(microsecond=0))
        local = (time.astimezone(ZoneInfo(trigger.timezone)) for time in islice(times, fields.get("count", 5)))
        return Response({"times": [time.isoformat() for time in local], "text": str(trigger)})


class Occurrences(mixins.RetrieveModelMixin, Resource):
    queryset = Occurrence.objects.all()
    serializer_class = OccurrenceOutput


class Findings(Collection):
    queryset = Finding.objects.prefetch_related("sightings")
    serializer_class = FindingOutput
    filters = filter_by(Finding, "project", "schedule", "status")

    @post(None, FindingOutput)
    def promote(self, request: Request, pk: str) -> Response:
        """Start a Work for the Finding."""
        return self.run_action(findings.promote, "finding")

    @post(DismissInput, FindingOutput)
    def dismiss(self, request: Request, pk: str) -> Response:
        """Dismiss the Finding. Later scans do not report it again."""
        return self.run_action(findings.dismiss, "finding", DismissInput)
