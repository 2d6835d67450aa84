"""API routes for Projects and Profiles."""

from functools import partial
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Collection, creates, nested_list, post, with_warnings
from agentbox.api.filters import filter_by, search
from agentbox.auth.guard import owners_only
from agentbox.diagnostics.disk import clean_up_works, disk_use
from agentbox.diagnostics.project_health import project_health
from agentbox.inputs import consequences, to_action
from agentbox.inputs.coordination import RunInput
from agentbox.inputs.fields import validated
from agentbox.inputs.idempotency import Act
from agentbox.inputs.projects import ImportInput, ProfileInput, ProjectInput
from agentbox.onboarding.agent_config import import_action
from agentbox.onboarding.detect_commands import suggest_for
from agentbox.outputs.documents import DiskOutput, HealthOutput, SuggestionOutput
from agentbox.outputs.records import CheckRunOutput, ProfileOutput, ProjectOutput
from runs.actions.agents.agent_setup import request_install, request_probe
from runs.actions.checks.commands import request_run, request_survey
from runs.actions.removal import retire_profile, retire_project
from works.config.projects import projects_at
from works.git.discovery import discover
from works.models import Profile, Project


class PathQuery(serializers.Serializer[Any]):
    path = serializers.CharField(max_length=4096)
    target_branch = serializers.CharField(default="", max_length=255)


def _with_save_warnings(view: Collection, created: Response) -> Response:
    # A response that is replayed for an Idempotency-Key may describe a record that has been removed since.
    record = view.get_queryset().filter(pk=created.data["id"]).first()
    return with_warnings(created, consequences.of_saving(record) if record else [])


class Projects(Collection):
    queryset = Project.objects.filter(removed_at=None)
    serializer_class = ProjectOutput
    filters = filter_by(Project, "name", path=search("The Projects that this folder belongs to, also as a worktree."))

    def filtered(self, path: str = "", **equal: Any) -> QuerySet[Project]:
        found = super().filtered(**equal)
        return projects_at(path, found) if path else found

    @creates(ProjectInput, ProjectOutput)
    def create(self, request: Request) -> Response:
        return _with_save_warnings(self, self.run_creation(to_action.project_action))

    @owners_only
    @extend_schema(parameters=[PathQuery], responses=SuggestionOutput)
    @action(detail=False)
    def suggest(self, request: Request) -> Response:
        """A setup command and checks for a repository, guessed from its files."""
        self.actor.require_owner("look into other repositories")
        query = self.query(PathQuery)
        return Response(SuggestionOutput(suggest_for(discover(query["path"], query["target_branch"])).as_fields()).data)

    @extend_schema(request=ProjectInput)
    def partial_update(self, request: Request, pk: str) -> Response:
        project = to_action.project_action(request.data, self.actor, self.get_object())()
        return with_warnings(Response(ProjectOutput(project).data), consequences.of_saving(project))

    def destroy(self, request: Request, pk: str) -> Response:
        lost = consequences.of_removing_project(project := self.get_object())
        retire_project(project=project, actor=self.actor)
        return with_warnings(Response(status=204), lost)

    @extend_schema(responses=HealthOutput)
    @action(detail=True)
    def health(self, request: Request, pk: str) -> Response:
        """Report whether the Project can run and merge Works."""
        findings = project_health(self.get_object())
        return Response(
            {"ok": all(finding.ok for finding in findings), "conditions": [vars(finding) for finding in findings]}
        )

    @post(RunInput, ProjectOutput)
    def run(self, request: Request, pk: str) -> Response:
        """Run a check or a command on the target branch, in a scratch worktree."""
        return self.run_action(request_run, "owner", RunInput)

    @post(None, ProjectOutput, url_path="try")
    def try_checks(self, request: Request, pk: str) -> Response:
        """Run the Project's setup and required checks on its target branch."""
        return self.run_action(request_survey, "project")

    checks = nested_list(
        "checks",
        lambda project: project.check_runs.filter(work=None).select_related("log"),
        CheckRunOutput,
        *("name", "status", "revision"),
        about="The runs of checks on its target branch",
    )

    @post(None, ProjectOutput)
    def cleanup(self, request: Request, pk: str) -> Response:
        """Remove the worktrees of its finished Works, where that loses nothing."""
        return self.acknowledge(lambda project: partial(clean_up_works, project, self.actor))

    @extend_schema(responses=DiskOutput)
    @action(detail=True)
    def disk(self, request: Request, pk: str) -> Response:
        """Report the disk space that the Project's Works use."""
        use = disk_use(self.get_object())
        worktrees = [{"work": work.id, "bytes": size} for work, size in use.worktrees]
        return Response(
            {"worktrees": worktrees, "records_bytes": use.records, "caches_bytes": use.caches, "complete": use.complete}
        )


class ImportedOutput(ProfileOutput):
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was imported, and what was left out.")


class Profiles(Collection):
    queryset = Profile.objects.all()
    serializer_class = ProfileOutput
    filters = filter_by(Profile, "harness")
    lookup_field = "name"

    @creates(ProfileInput, ProfileOutput)
    def create(self, request: Request) -> Response:
        return _with_save_warnings(self, self.run_creation(to_action.profile_action))

    @extend_schema(request=ProfileInput)
    def partial_update(self, request: Request, name: str) -> Response:
        profile = to_action.profile_action(request.data, self.actor, self.get_object())()
        return with_warnings(Response(ProfileOutput(profile).data), consequences.of_saving(profile))

    def destroy(self, request: Request, name: str) -> Response:
        lost = consequences.of_removing_profile(profile := self.get_object())
        retire_profile(profile=profile, actor=self.actor)
        return with_warnings(Response(status=204), lost)

    @post(None, ProfileOutput)
    def probe(self, request: Request, name: str) -> Response:
        """Test the agent by opening a session. The Job's result has the outcome."""
        return self.run_action(request_probe, "profile")

    @post(None, ProfileOutput)
    def install(self, request: Request, name: str) -> Response:
        """Install the tested version of the Profile's harness."""
        return self.acknowledge(lambda profile: partial(request_install, harness=profile.harness, actor=self.actor))

    @post(ImportInput, ImportedOutput, url_path="import")
    def import_setup(self, request: Request, name: str) -> Response:
        """Add the instructions, skills and MCP servers of your own installation of an agent."""

        def prepare() -> Act:
            profile = self.get_object()
            act = import_action(profile, self.actor, **validated(ImportInput, request.data))
            return lambda: (202, {"notes": act(), **ProfileOutput(profile).data, "job": None})

        return self.run_once(prepare)
