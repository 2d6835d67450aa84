"""API routes for Attempts, approvals, rules, artifacts and Jobs."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any, BinaryIO

from asgiref.sync import sync_to_async
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from agentbox.api.base import IDEMPOTENCY_KEY, Collection, Resource, post
from agentbox.api.filters import filter_by
from agentbox.inputs.fields import validated
from agentbox.inputs.idempotency import Answer
from agentbox.inputs.works import AnswerInput
from agentbox.outputs import records
from agentbox.outputs.documents import EventPageOutput
from runs.acp.eventlog import EventReader
from runs.actions.checks.commands import cancel_job
from runs.approvals.answers import answer_approval
from runs.approvals.rules import revoke_rule
from runs.models import Approval, Job, Rule
from works.evidence import artifacts
from works.models import ArtifactRef, Attempt
from works.system.lookups import besides


class EventQuery(serializers.Serializer[Any]):
    after = serializers.IntegerField(default=0, min_value=0)
    limit = serializers.IntegerField(default=200, min_value=1)


class Attempts(Collection):
    queryset = Attempt.objects.select_related("work", "input_handoff", "output_handoff")
    serializer_class = records.AttemptOutput
    filters = filter_by(Attempt, "work", "role", "status", "profile")

    @extend_schema(parameters=[EventQuery], responses=EventPageOutput)
    @action(detail=True)
    def events(self, request: Request, pk: str) -> Response:
        """What the Attempt's agent said and did, after a sequence number."""
        query, attempt = self.query(EventQuery), self.get_object()
        reader = EventReader(attempt.events_path, query["after"])
        events = reader.read(min(query["limit"], 200))
        more = events and reader.read(1)
        link = replace_query_param(request.build_absolute_uri(), "after", events[-1]["seq"]) if more else None
        return Response({"results": events, "next": link, **({"pruned": True} if attempt.events_pruned else {})})


class Approvals(Collection):
    queryset = Approval.objects.all()
    serializer_class = records.ApprovalOutput
    filters = filter_by(Approval, "status", "work", "attempt")

    @extend_schema(request=AnswerInput, parameters=[IDEMPOTENCY_KEY])
    @action(detail=True, methods=["post"])
    def answer(self, request: Request, pk: str) -> Response:
        """Allow or deny the request. The first answer wins."""

        def act(approval: Approval, decision: str, **fields: Any) -> Answer:
            answered = answer_approval(approval=approval, allow=decision == "allow", actor=self.actor, **fields)
            return 200, records.ApprovalOutput(answered).data

        return self.run_once(lambda: partial(act, self.get_object(), **validated(AnswerInput, request.data)))


class Rules(Collection):
    """The active "always allow" rules."""

    queryset = Rule.objects.filter(revoked_at=None)
    serializer_class = records.RuleOutput
    filters = filter_by(Rule, "project")

    def destroy(self, request: Request, pk: str) -> Response:
        revoke_rule(rule=self.get_object(), actor=self.actor)
        return Response(status=204)


class Artifacts(mixins.RetrieveModelMixin, Resource):
    queryset = ArtifactRef.objects.all()
    serializer_class = records.ArtifactOutput

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(responses={(200, "text/plain"): str})
    @action(detail=True)
    def content(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The artifact's bytes, always as plain text, or 409 if they are missing, altered or pruned."""
        artifact = self.get_object()
        chunks = _in_chunks(artifacts.open_verified(artifact))
        return StreamingHttpResponse(
            chunks, content_type="text/plain; charset=utf-8", headers={"Content-Length": artifact.size}
        )


async def _in_chunks(file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        while chunk := await sync_to_async(file.read)(1 << 18):
            yield chunk


class Jobs(Collection):
    queryset = Job.objects.all()
    serializer_class = records.JobOutput
    filters = filter_by(Job, "project", "work", "kind", "status")

    def filtered(self, **equal: Any) -> QuerySet[Job]:
        # For an ended status, avoid the status index: it would return every such Job ever, to be sorted.
        ended = {"status": equal.pop("status")} if equal.get("status") not in (None, *Job.OPEN) else {}
        return super().filtered(**equal).filter(besides(**ended))

    @post(None, records.JobOutput)
    def cancel(self, request: Request, pk: str) -> Response:
        """End a check or command that was run on demand."""
        return self.run_action(cancel_job, "job")
