"""API routes for the queue and for advice, and a Work's queue position."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentbox.api.base import query_of
from agentbox.api.pagination import OffsetQuery, page_by_offset
from agentbox.auth.guard import open_to_viewers
from agentbox.inputs.coordination import AssessInput
from agentbox.inputs.fields import validated
from agentbox.insights.advice import advice_for
from agentbox.outputs.records import WorkOutput
from runs.dispatch.queue_state import queue_entries, queue_entry_of
from works.models import Work
from works.planning.overlap import overlaps_of
from works.workflows.recommend import assess

LISTED_PATHS = 20


class PlaceOutput(s.Serializer[Any]):
    job = s.CharField(source="job.id")
    kind = s.CharField(source="job.kind")
    work = s.CharField(source="job.work_id", allow_null=True)
    project = s.CharField(source="job.project_id", allow_null=True)
    priority = s.IntegerField(source="job.priority")
    reason = s.CharField(source="why.reason", allow_null=True, help_text="Null if it is about to start.")
    detail = s.CharField(source="why.detail", allow_null=True)
    position = s.IntegerField(allow_null=True, help_text="Among the Jobs that wait for the same thing, from 1.")
    ahead = s.ListField(source="why.behind", child=s.CharField(), default=list, help_text="The first Works ahead.")


class OverlapOutput(s.Serializer[Any]):
    work = s.CharField()
    paths = s.ListField(child=s.CharField())


class WorkDetailOutput(WorkOutput):
    queue = s.SerializerMethodField()
    overlaps = s.SerializerMethodField()

    @extend_schema_field(PlaceOutput(allow_null=True))
    def get_queue(self, work: Work) -> Any:
        return PlaceOutput(entry).data if (entry := queue_entry_of(work)) else None

    @extend_schema_field(OverlapOutput(many=True))
    def get_overlaps(self, work: Work) -> list[dict[str, Any]]:
        return [{"work": other.id, "paths": paths[:LISTED_PATHS]} for other, paths in overlaps_of(work)]


class QueueQuery(OffsetQuery):
    project = s.CharField(required=False)


class QueueOutput(s.Serializer[Any]):
    results = PlaceOutput(many=True)
    next = s.CharField(allow_null=True)


class Queue(APIView):
    @extend_schema(parameters=[QueueQuery], responses=QueueOutput)
    def get(self, request: Request) -> Response:
        """The Jobs that wait, in their order."""
        query = query_of(request, QueueQuery)
        entries = [entry for entry in queue_entries() if query.get("project") in (None, entry.job.project_id)]
        return Response(QueueOutput(page_by_offset(request, entries, query)).data)


class AdviceOutput(s.Serializer[Any]):
    profile = s.CharField(allow_null=True, help_text="Null if there is too little data, or no agent did well.")
    reasons = s.ListField(child=s.CharField())


class AssessmentOutput(s.Serializer[Any]):
    workflow = s.CharField()
    reasons = s.ListField(child=s.CharField())
    agent = AdviceOutput(help_text="The Executor that did best on the latest Works.")


class Assess(APIView):
    @open_to_viewers
    @extend_schema(request=AssessInput, responses=AssessmentOutput)
    def post(self, request: Request) -> Response:
        """Recommend a workflow and an agent. It changes nothing."""
        facts = validated(AssessInput, request.data)
        advice = advice_for(facts.pop("project").id if "project" in facts else "")
        return Response(AssessmentOutput(asdict(assess(**facts)) | {"agent": advice}).data)
