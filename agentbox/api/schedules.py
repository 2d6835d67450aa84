"""schedules/, occurrences/ and findings/."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox import intake
from agentbox.api import schedule_inputs as shapes
from agentbox.api.base import IDEMPOTENCY_KEY, ProjectFilter, Resource, post
from agentbox.api.inputs import Input, validated
from agentbox.api.outputs import Output
from agentbox.idempotency import Act, Answer
from schedules import findings, reports
from schedules.actions import remove_schedule, trigger_now
from schedules.models import Finding, Occurrence, Schedule
from schedules.triggers import Trigger
from works.budgets import meters_of

# By the last part of the route. The pages offer the same ones.
SWITCHES = {"pause": {"paused": True}, "resume": {"paused": False}, "go-live": {"shadow": False}}


class MeterOutput(s.Serializer[Any]):
    period = s.CharField()
    measure = s.CharField()
    used = s.FloatField()
    limit = s.FloatField(allow_null=True)


class ScheduleOutput(Output):
    paused = s.BooleanField()
    trigger_text = s.CharField(source="timing")
    next_times = s.SerializerMethodField()
    budget = s.SerializerMethodField()
    shadow_report = s.SerializerMethodField()

    class Meta:
        model = Schedule
        exclude = ("seen_revision",)

    def get_next_times(self, schedule: Schedule) -> list[datetime]:
        return reports.next_times(schedule)

    @extend_schema_field(MeterOutput(many=True))
    def get_budget(self, schedule: Schedule) -> Any:
        return MeterOutput(meters_of(schedule.budget), many=True).data

    def get_shadow_report(self, schedule: Schedule) -> dict[str, int]:
        return reports.shadow_report(schedule)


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
        def prepare(schedule: Schedule) -> Callable[[], object]:
            validated(Input, request.data)
            return intake.schedule_action(SWITCHES[name], self.actor, schedule)

        return self.acknowledge(prepare, ScheduleOutput)

    view.__name__, view.__doc__ = name.replace("-", "_"), description
    return post(None, ScheduleOutput, url_path=name)(view)


@extend_schema_view(list=extend_schema(parameters=[ProjectFilter]))
class Schedules(mixins.ListModelMixin, mixins.RetrieveModelMixin, Resource):
    queryset = Schedule.objects.all()
    serializer_class = ScheduleOutput

    def get_queryset(self) -> QuerySet[Schedule]:
        return Schedule.objects.present().filter(**self.query(ProjectFilter)).select_related("budget")

    @extend_schema(request=shapes.ScheduleInput, parameters=[IDEMPOTENCY_KEY])
    def create(self, request: Request) -> Response:
        def prepare() -> Act:
            create = intake.schedule_action(request.data, self.actor)
            return lambda: (201, ScheduleOutput(create()).data)

        return self.perform(prepare)

    @extend_schema(request=shapes.ScheduleInput)
    def partial_update(self, request: Request, pk: str) -> Response:
        """A `policy` changes only the guards that it names. A `work` or a `trigger` replaces the old one."""
        return Response(ScheduleOutput(intake.schedule_action(request.data, self.actor, self.get_object())()).data)

    def destroy(self, request: Request, pk: str) -> Response:
        remove_schedule(schedule=self.get_object(), actor=self.actor)
        return Response(status=204)

    @post(None, TriggeredOutput)
    def trigger(self, request: Request, pk: str) -> Response:
        """Make an Occurrence now, also while it is paused or backs off. Its other guards hold."""

        def answer(schedule: Schedule) -> Answer:
            occurrence = trigger_now(schedule=schedule, actor=self.actor)
            return 202, {**ScheduleOutput(schedule).data, "occurrence": occurrence.id, "job": None}

        def prepare() -> Act:
            validated(Input, request.data)
            schedule = self.get_object()
            return lambda: answer(schedule)

        return self.perform(prepare)

    pause = _switch("pause", "No window comes due until it is resumed. A Work that it has started goes on.")
    resume = _switch("resume", "Go on from now, and forget its failures.")
    go_live = _switch("go-live", "Leave shadow mode.")

    @extend_schema(responses=OccurrenceOutput(many=True))
    @action(detail=True)
    def occurrences(self, request: Request, pk: str) -> Response:
        """Newest first."""
        page = self.paginate_queryset(self.get_object().occurrences.all())
        return self.get_paginated_response(OccurrenceOutput(page, many=True).data)

    @extend_schema(request=shapes.PreviewInput, responses=PreviewOutput)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """The times at which a trigger would fire."""
        fields = validated(shapes.PreviewInput, request.data)
        trigger = Trigger(**fields["trigger"])
        times = trigger.times_after(fields.get("after") or timezone.now().replace(microsecond=0))
        local = (time.astimezone(ZoneInfo(trigger.timezone)) for time in islice(times, fields.get("count", 5)))
        return Response({"times": [time.isoformat() for time in local], "text": str(trigger)})


class Occurrences(mixins.RetrieveModelMixin, Resource):
    queryset = Occurrence.objects.all()
    serializer_class = OccurrenceOutput


class FindingFilter(ProjectFilter):
    schedule = s.CharField(required=False)
    status = s.ChoiceField(Finding.Status.choices, required=False)


@extend_schema_view(list=extend_schema(parameters=[FindingFilter]))
class Findings(mixins.ListModelMixin, mixins.RetrieveModelMixin, Resource):
    queryset = Finding.objects.all()
    serializer_class = FindingOutput

    def get_queryset(self) -> QuerySet[Finding]:
        return Finding.objects.filter(**self.query(FindingFilter)).prefetch_related("sightings")

    def _decide(self, act: Callable[..., object], shape: type[Input]) -> Response:
        fields = validated(shape, self.request.data)
        return self.acknowledge(lambda found: partial(act, finding=found, actor=self.actor, **fields), FindingOutput)

    @post(None, FindingOutput)
    def promote(self, request: Request, pk: str) -> Response:
        """Start a Work for it."""
        return self._decide(findings.promote, Input)

    @post(shapes.DismissInput, FindingOutput)
    def dismiss(self, request: Request, pk: str) -> Response:
        """No scan brings it back."""
        return self._decide(findings.dismiss, shapes.DismissInput)
