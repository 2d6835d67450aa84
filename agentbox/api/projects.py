"""projects/ and profiles/."""

from functools import partial
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox import intake
from agentbox.api.base import IDEMPOTENCY_KEY, Resource, post
from agentbox.api.coordination_inputs import RunInput
from agentbox.api.inputs import ProfileInput, ProjectInput, validated
from agentbox.api.outputs import CheckRunOutput, ProfileOutput, ProjectOutput
from agentbox.idempotency import Act
from agentbox.project_health import project_findings
from runs.commands import request_run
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

    @post(RunInput, dict[str, Any])
    def run(self, request: Request, pk: str) -> Response:
        """Run a check or a command on its target branch, in a clean worktree."""
        run = partial(request_run, actor=self.actor, **validated(RunInput, request.data))
        return self.acknowledge(lambda project: partial(run, owner=project), ProjectOutput)

    @extend_schema(responses=CheckRunOutput(many=True))
    @action(detail=True)
    def checks(self, request: Request, pk: str) -> Response:
        """The runs on its target branch, on demand or for a release."""
        return self.page_of(self.get_object().check_runs.filter(work=None), CheckRunOutput)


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

    @post(None, dict[str, Any])
    def probe(self, request: Request, name: str) -> Response:
        """Try a real handshake. The Job's result says how it went."""
        return self.acknowledge(
            lambda profile: partial(request_probe, profile=profile, actor=self.actor), ProfileOutput
        )

    @post(None, dict[str, Any])
    def install(self, request: Request, name: str) -> Response:
        """Install the tested version of the Profile's harness."""
        install = partial(request_install, actor=self.actor)
        return self.acknowledge(lambda profile: partial(install, harness=profile.harness), ProfileOutput)
