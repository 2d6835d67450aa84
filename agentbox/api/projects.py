"""projects/ and profiles/."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox import intake
from agentbox.api.base import IDEMPOTENCY_KEY, Resource
from agentbox.api.inputs import ProfileInput, ProjectInput
from agentbox.api.outputs import ProfileOutput, ProjectOutput
from agentbox.doctor import project_findings
from agentbox.idempotency import Act
from runs.models import Job
from runs.upkeep import request_install, request_probe
from works.models import Profile, Project
from works.profiles import remove_profile
from works.projects import remove_project


class Projects(mixins.ListModelMixin, mixins.RetrieveModelMixin, Resource):
    queryset = Project.objects.filter(removed_at=None)
    serializer_class = ProjectOutput

    @extend_schema(request=ProjectInput, parameters=[IDEMPOTENCY_KEY])
    def create(self, request: Request) -> Response:
        def prepare() -> Act:
            add = intake.project_action(request.data, self.actor)
            return lambda: (201, ProjectOutput(add()).data)

        return self.perform(prepare)

    @extend_schema(request=ProjectInput)
    def partial_update(self, request: Request, pk: str) -> Response:
        return Response(ProjectOutput(intake.project_action(request.data, self.actor, self.get_object())()).data)

    def destroy(self, request: Request, pk: str) -> Response:
        remove_project(project=self.get_object(), actor=self.actor)
        return Response(status=204)

    @extend_schema(responses=dict[str, Any])
    @action(detail=True)
    def health(self, request: Request, pk: str) -> Response:
        findings = project_findings(self.get_object())
        return Response(
            {"ok": all(finding.ok for finding in findings), "conditions": [vars(finding) for finding in findings]}
        )


class Profiles(mixins.ListModelMixin, mixins.RetrieveModelMixin, Resource):
    queryset = Profile.objects.all()
    serializer_class = ProfileOutput
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    @extend_schema(request=ProfileInput, parameters=[IDEMPOTENCY_KEY])
    def create(self, request: Request) -> Response:
        def prepare() -> Act:
            add = intake.profile_action(request.data, self.actor)
            return lambda: (201, ProfileOutput(add()).data)

        return self.perform(prepare)

    @extend_schema(request=ProfileInput)
    def partial_update(self, request: Request, name: str) -> Response:
        return Response(ProfileOutput(intake.profile_action(request.data, self.actor, self.get_object())()).data)

    def destroy(self, request: Request, name: str) -> Response:
        remove_profile(profile=self.get_object(), actor=self.actor)
        return Response(status=204)

    @extend_schema(request=None, responses={202: dict[str, Any]}, parameters=[IDEMPOTENCY_KEY])
    @action(detail=True, methods=["post"])
    def probe(self, request: Request, name: str) -> Response:
        """Try a real handshake. The Job's result says how it went."""
        return self._queue(lambda profile: request_probe(profile=profile, actor=self.actor))

    @extend_schema(request=None, responses={202: dict[str, Any]}, parameters=[IDEMPOTENCY_KEY])
    @action(detail=True, methods=["post"])
    def install(self, request: Request, name: str) -> Response:
        """Install the tested version of the Profile's harness."""
        return self._queue(lambda profile: request_install(harness=profile.harness, actor=self.actor))

    def _queue(self, ask: Callable[[Profile], Job]) -> Response:
        def prepare() -> Act:
            profile = self.get_object()
            return lambda: (202, {**ProfileOutput(profile).data, "job": ask(profile).id})

        return self.perform(prepare)
