"""API routes for releases."""

from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Collection, creates, post
from agentbox.api.filters import filter_by
from agentbox.inputs import to_action
from agentbox.inputs.coordination import AuthorizeInput, ReleaseInput, RequireInput
from agentbox.outputs.documents import ConditionOutput
from agentbox.outputs.records import CheckRunOutput, Output
from runs.models import Release, ReleaseStep
from runs.releases.gate import refresh_release
from runs.releases.manifest import left_out


class ReleaseStepOutput(Output):
    class Meta:
        model = ReleaseStep
        exclude = ("release",)


class ReleaseOutput(Output):
    conditions = ConditionOutput(many=True)
    evidence = CheckRunOutput(many=True)
    steps = ReleaseStepOutput(many=True)
    unmerged = s.SerializerMethodField(help_text="While it is open, the unmerged Works that it leaves out.")

    class Meta:
        model = Release
        exclude = ("checked", "draining")

    def get_unmerged(self, release: Release) -> list[str]:
        return [work.id for work in left_out(release)] if release.status in Release.OPEN else []


class Releases(Collection):
    queryset = Release.objects.all()
    serializer_class = ReleaseOutput
    filters = filter_by(Release, "project", "status", "name")

    @creates(ReleaseInput, ReleaseOutput)
    def create(self, request: Request) -> Response:
        """Begin a release, which freezes its Project."""
        return self.run_creation(to_action.release_action)

    def retrieve(self, request: Request, pk: str) -> Response:
        """One release, with its conditions evaluated again."""
        refresh_release(release := self.get_object())
        return Response(ReleaseOutput(release).data)

    def _step(self, name: str) -> Response:
        return self.acknowledge(
            lambda release: to_action.release_step_action(name, release, self.request.data, self.actor)
        )

    @post(AuthorizeInput, ReleaseOutput)
    def authorize(self, request: Request, pk: str) -> Response:
        """Tag, push or publish the commit that the gate has passed, in that order."""
        return self._step("authorize")

    @post(RequireInput, ReleaseOutput)
    def require(self, request: Request, pk: str) -> Response:
        """Replace the list of Works that must be merged first."""
        return self._step("require")

    @post(None, ReleaseOutput)
    def recheck(self, request: Request, pk: str) -> Response:
        """Run all checks again, reusing no result."""
        return self._step("recheck")

    @post(None, ReleaseOutput)
    def abandon(self, request: Request, pk: str) -> Response:
        """Abandon the release and lift the Project's freeze."""
        return self._step("abandon")
