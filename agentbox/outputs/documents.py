"""Response serializers for data that is not a model."""

from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework import serializers as s

from agentbox.inputs.fields import CheckInput
from agentbox.outputs import records
from agentbox.outputs.json_fields import documented_as
from works.config.capabilities import CapabilityReport


class ConditionOutput(s.Serializer[Any]):
    name = s.CharField()
    ok = s.BooleanField()
    detail = s.CharField()


class HealthOutput(s.Serializer[Any]):
    ok = s.BooleanField()
    conditions = ConditionOutput(many=True)


class SuggestionOutput(s.Serializer[Any]):
    sources = s.ListField(child=s.CharField(), help_text="The files that the suggestion is based on.")
    setup_command = s.CharField()
    checks = documented_as(CheckInput(many=True))()


class WorktreeSizeOutput(s.Serializer[Any]):
    work = s.CharField()
    bytes = s.IntegerField()


class DiskOutput(s.Serializer[Any]):
    worktrees = WorktreeSizeOutput(many=True, help_text="The largest first.")
    records_bytes = s.IntegerField()
    caches_bytes = s.IntegerField()
    complete = s.BooleanField(help_text="False if counting took too long, so that the figures are lower bounds.")


class EventOutput(s.Serializer[Any]):
    """An Attempt's event. Its other fields depend on its type."""

    seq = s.IntegerField()
    at = s.DateTimeField()
    type = s.CharField(help_text="message, thought, notice, prompt, tool_call, plan, usage, approval or stop.")
    text = s.CharField(required=False)


class EventPageOutput(s.Serializer[Any]):
    results = EventOutput(many=True)
    next = s.URLField(allow_null=True)
    pruned = s.BooleanField(required=False, help_text="Present only if the events were pruned.")


class ChangeOutput(s.Serializer[Any]):
    path = s.CharField()
    old_path = s.CharField(allow_null=True)
    status = s.CharField()
    additions = s.IntegerField(allow_null=True, help_text="Null for a binary file.")
    deletions = s.IntegerField(allow_null=True)


class _Diff(s.Serializer[Any]):
    base_sha = s.CharField(allow_null=True)
    head_sha = s.CharField(allow_null=True)
    next = s.URLField(allow_null=True)


class ChangePageOutput(_Diff):
    results = ChangeOutput(many=True)
    count = s.IntegerField()


class PatchPageOutput(_Diff):
    path = s.CharField()
    patch = s.CharField()


DIFF = PolymorphicProxySerializer("Diff", [ChangePageOutput, PatchPageOutput], resource_type_field_name=None)


class FileOutput(s.Serializer[Any]):
    path = s.CharField()
    sha256 = s.CharField()
    executable = s.BooleanField()
    content = s.CharField(allow_null=True, help_text="Null unless it is UTF-8 text.")
    masked = s.BooleanField(help_text="A secret was taken out of the content, so do not write it back whole.")


class PreviewRunOutput(s.Serializer[Any]):
    job = s.CharField()
    status = s.CharField(help_text="The status of its Job.")
    revision = s.CharField()
    url = s.CharField(allow_null=True, help_text="Set while it listens.")
    log = s.CharField(help_text="The end of its output.")
    detail = s.CharField(help_text="Why it waits, or has failed.")


class ExplainedAttemptOutput(records.AttemptOutput):
    harness = s.CharField()
    version = s.CharField(allow_null=True)
    model = s.CharField(allow_null=True)
    capabilities = documented_as(CapabilityReport)()
    enforcement = s.DictField()
    differences = s.ListField(child=s.DictField(), help_text="The settings that differ from the Attempt before.")
    commits = s.ListField(child=s.CharField())
    artifacts = records.ArtifactOutput(many=True)
    approvals = records.ApprovalOutput(many=True)
    cause = s.DictField()


class ExplanationOutput(s.Serializer[Any]):
    work = records.WorkOutput()
    project = records.ProjectOutput()
    attempts = ExplainedAttemptOutput(many=True)
    decisions = records.DecisionOutput(many=True)
    handoffs = records.HandoffOutput(many=True)
    checks = records.CheckRunOutput(many=True)
    integrations = records.IntegrationOutput(many=True)
    artifacts = records.ArtifactOutput(many=True)
    jobs = records.JobOutput(many=True)
