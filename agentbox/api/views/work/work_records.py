"""The read-only API routes under works/{id}/."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from agentbox.api.base import Resource, nested_list
from agentbox.audit.provenance import explain_work
from agentbox.outputs.documents import DIFF, ExplanationOutput, PreviewRunOutput
from agentbox.outputs.records import (
    ArtifactOutput,
    AttemptOutput,
    CheckRunOutput,
    DecisionOutput,
    HandoffOutput,
    JobOutput,
    LedgerOutput,
)
from agentbox.status.evidence import Evidence, evidence_of
from runs.actions.previews import preview_of
from works.evidence.diffs.diff_ranges import diff_range
from works.evidence.diffs.patches import patch_page
from works.git.changes import changes_between
from works.handoff.state import WorkState, work_state

PATCH_PAGE_BYTES = 512 << 10


class DiffQuery(serializers.Serializer[Any]):
    path = serializers.CharField(required=False, trim_whitespace=False, help_text="Give this file's patch.")
    attempt = serializers.CharField(required=False, help_text="Only what this Attempt changed.")
    since = serializers.ChoiceField(["authorised"], required=False, help_text="Only changes since authorisation.")
    offset = serializers.IntegerField(default=0, min_value=0, max_value=1 << 40)
    size = serializers.IntegerField(
        default=PATCH_PAGE_BYTES, min_value=100, max_value=PATCH_PAGE_BYTES, help_text="Of a part of a patch, in bytes."
    )
    limit = serializers.IntegerField(default=200, min_value=1, max_value=200)


class WorkRecords(Resource):
    attempts = nested_list(
        "attempts",
        lambda work: work.attempts.select_related("input_handoff", "output_handoff"),
        AttemptOutput,
        *("role", "status", "profile"),
        about="The Work's Attempts",
    )
    decisions = nested_list(
        "decisions", lambda work: work.decisions, DecisionOutput, "kind", about="The Work's Decisions"
    )
    handoffs = nested_list(
        "handoffs",
        lambda work: work.handoffs.select_related("artifact"),
        HandoffOutput,
        *("to_role", "reason"),
        about="The Work's Handoffs",
    )
    artifacts = nested_list(
        "artifacts", lambda work: work.artifacts, ArtifactOutput, "kind", "attempt", about="The Work's artifacts"
    )
    checks = nested_list(
        "checks",
        lambda work: work.check_runs.filter(purpose="").select_related("log"),
        CheckRunOutput,
        *("name", "status", "revision"),
        about="The runs of its checks",
    )
    jobs = nested_list("jobs", lambda work: work.jobs, JobOutput, "kind", "status", about="The Work's Jobs")
    ledger = nested_list(
        "ledger", lambda work: work.ledger, LedgerOutput, "entity", "action", "actor", about="The Work's audit rows"
    )

    @extend_schema(responses=PreviewRunOutput)
    @action(detail=True)
    def preview(self, request: Request, pk: str) -> Response:
        """The Work's latest preview."""
        if preview := preview_of(self.get_object()):
            return Response(PreviewRunOutput(preview).data)
        raise Http404("No preview of this Work has been started.")

    @extend_schema(responses=WorkState)
    @action(detail=True)
    def state(self, request: Request, pk: str) -> Response:
        """What the next agent would be told."""
        return Response(work_state(self.get_object()).model_dump())

    @extend_schema(responses=Evidence)
    @action(detail=True)
    def evidence(self, request: Request, pk: str) -> Response:
        """What to know before merging it: concerns, verdicts, checks, and what its agents flagged."""
        work = self.get_object()
        return Response(evidence_of(work, list(work.attempts.steps())).model_dump())

    @extend_schema(responses=ExplanationOutput)
    @action(detail=True)
    def explain(self, request: Request, pk: str) -> Response:
        """All provenance as one document."""
        return Response(explain_work(self.get_object()))

    @extend_schema(parameters=[DiffQuery], responses=DIFF)
    @action(detail=True)
    def diff(self, request: Request, pk: str) -> Response:
        """The changed files, or with `path` one file's patch."""
        work, query = self.get_object(), self.query(DiffQuery)
        attempt = get_object_or_404(work.attempts, pk=query["attempt"]) if "attempt" in query else None
        old, new = diff_range(work, attempt, since_authorised="since" in query)
        changes = changes_between(work.project.repository, old, new) if old != new else []
        offset = query["offset"]
        if "path" in query:
            change = next((change for change in changes if change.path == query["path"]), None)
            if change is None:
                raise Http404(f"{query['path']} is not among the changed files.")
            patch, following = patch_page(work, old, new, change, offset=offset, size=query["size"])
            page = {"path": change.path, "patch": patch}
        else:
            end = offset + query["limit"]
            files = [
                {name: value for name, value in vars(change).items() if name not in ("new_blob", "raw_paths")}
                for change in changes[offset:end]
            ]
            page, following = {"results": files, "count": len(changes)}, end if end < len(changes) else None  # type: ignore[dict-item]
        link = replace_query_param(request.build_absolute_uri(), "offset", following) if following else None
        return Response({"base_sha": old or None, "head_sha": new or None, **page, "next": link})
