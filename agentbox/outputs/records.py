"""Response serializers for the models."""

from functools import cache
from typing import Any

from django.db import models
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from agentbox.outputs.json_fields import json_field
from agentbox.status.reading import StepCode, read_work
from agentbox.status.usage import spend_by_work
from runs.models import Approval, Job, PullRequest, Rule
from works.config.profiles import account_of
from works.config.versions import version_of
from works.evidence import artifacts
from works.models import (
    ArtifactRef,
    Attempt,
    CheckRun,
    Concern,
    Decision,
    Edit,
    Handoff,
    Integration,
    LedgerEntry,
    Profile,
    Project,
    Work,
)


class Output(s.ModelSerializer[Any]):
    """A model serializer that returns null for an empty string."""

    def build_standard_field(self, field_name: str, model_field: Any) -> Any:
        field, options = super().build_standard_field(field_name, model_field)
        if options.pop("allow_blank", False):
            options["allow_null"] = True
        if isinstance(model_field, models.JSONField):
            field = json_field(field_name, is_list=model_field.default is list)
        return field, options

    def get_fields(self) -> dict[str, s.Field[Any, Any, Any, Any]]:
        """Mark every field as required, since a response always has them all."""
        fields = super().get_fields()
        for field in fields.values():
            field.required = True
        return fields

    def to_representation(self, instance: Any) -> dict[str, Any]:
        values = s.ModelSerializer.to_representation(cached_instance(type(self)), instance)
        return {name: None if value == "" else value for name, value in values.items()}


@cache
def cached_instance(serializer: type[s.Serializer[Any]]) -> Any:
    """A cached serializer instance, since building its fields costs far more than serializing a record."""
    return serializer()


class Versioned(Output):
    version = s.SerializerMethodField(help_text="Send it with a change, to act only on the record as you read it.")

    def get_version(self, record: models.Model) -> str:
        return version_of(record)


class ProjectOutput(Versioned):
    class Meta:
        model = Project
        exclude = ("git_dir", "removed_at")


class ProfileOutput(Versioned):
    account = s.SerializerMethodField()

    class Meta:
        model = Profile
        exclude = ("for_demo",)

    def get_account(self, profile: Profile) -> str:
        return account_of(profile)


class IntegrationOutput(Output):
    class Meta:
        model = Integration
        exclude = ("passed", "moving", "superseded")


class ConcernOutput(Output):
    class Meta:
        model = Concern
        fields = ("kind", "detail", "paths")


class PullRequestOutput(Output):
    pushing = s.BooleanField()

    class Meta:
        model = PullRequest
        exclude = ("heard",)


class BindingOutput(s.Serializer[Any]):
    profile = s.CharField()
    revision = s.IntegerField()
    fallbacks = s.ListField(child=s.CharField())
    preferred = s.ListField(child=s.CharField(), help_text="Its earlier Profiles that ran out of quota.")
    escalation = s.ListField(child=s.CharField(), help_text="The stronger Profiles that are still to come.")
    changed_by = s.CharField()
    changed_at = s.DateTimeField()
    why = s.CharField()


class StandingOutput(s.Serializer[Any]):
    code = s.CharField(help_text="The Work's status, or its merge's once a merge was asked for.")
    text = s.CharField()
    detail = s.CharField(allow_null=True)
    needs_you = s.BooleanField(help_text="Whether the Work is under “Needs you” on the board.")


class NextStepOutput(s.Serializer[Any]):
    code = s.CharField(help_text=f"One of {', '.join(StepCode.values)}. Later versions may add others.")
    text = s.CharField()


def _test_names(help_text: str) -> s.ListField:
    return s.ListField(child=s.CharField(), help_text=help_text)


class TestChangesOutput(s.Serializer[Any]):
    broken = _test_names("Tests that fail, and did not on the base.")
    fixed = _test_names("Tests that failed on the base, and pass.")
    added = _test_names("Tests that the base lacks.")
    removed = _test_names("Tests that ran on the base, and are gone or skipped.")
    flaky = _test_names("Tests that both failed and passed on this commit.")


class ProofOutput(s.Serializer[Any]):
    verdict = s.CharField(help_text="fails_before, passes_without or unknown.")
    text = s.CharField()
    fails_before = _test_names("Tests that fail on the base's code, and pass at the head.")
    passes_without = _test_names("New tests that also pass on the base's code.")


class SpendOutput(s.Serializer[Any]):
    attempts = s.IntegerField()
    cost_usd = s.FloatField(allow_null=True, help_text="Null if no agent reported a cost in dollars.")
    costs = s.DictField(child=s.FloatField(), help_text="By currency.")
    tokens = s.IntegerField(allow_null=True, help_text="Null if no agent reported any.")
    agent_minutes = s.FloatField(help_text="How long agents ran, without waits for a person.")
    attempts_without_cost = s.IntegerField(help_text="Above 0, the cost is a lower bound.")
    attempts_without_tokens = s.IntegerField(help_text="Above 0, the tokens are a lower bound.")
    cost_text = s.CharField(source="total.cost_text", help_text="As the pages show it.")
    tokens_text = s.CharField(source="total.tokens_text")


class WorkListOutput(s.ListSerializer[Any]):
    """Adds up the usage of all the Works at once."""

    def to_representation(self, data: Any) -> list[Any]:
        works = list(data)
        spends = spend_by_work(works)
        for work in works:
            work.spend = spends[work.id]
        return super().to_representation(works)


class WorkOutput(Versioned):
    standing = s.SerializerMethodField(help_text="Where it stands, as the pages say it.")
    next_step = s.SerializerMethodField(help_text="What a person can do next.")
    title = s.CharField()
    step = s.CharField(source="step.id", allow_null=True, help_text="The id of its current entry in `workflow_steps`.")
    bindings = s.SerializerMethodField()
    worktree_path = s.CharField(allow_null=True)
    verified = s.BooleanField()
    concerns = ConcernOutput(source="open_concerns", many=True, help_text="The open concerns at its head.")
    tests = TestChangesOutput(allow_null=True, help_text="At its head, up to 200 names each. Null without JUnit.")
    test_counts = s.DictField(
        source="tests.counts",
        child=s.IntegerField(),
        allow_null=True,
        help_text="The full length of each list in `tests`, and how many tests passed, failed and were skipped.",
    )
    proof = ProofOutput(allow_null=True, help_text="Null unless its head adds or changes tests.")
    integration = IntegrationOutput(allow_null=True)
    pull_request = PullRequestOutput(allow_null=True)
    merge_when_green = s.BooleanField(source="merge_when_green_by")
    usage = s.SerializerMethodField(help_text="What its agents used, and those of its tasks.")

    class Meta:
        model = Work
        list_serializer_class = WorkListOutput
        exclude = (
            "review_step",
            "paused_wait",
            "interruptions",
            "delivered",
            "pending_rewind",
            "awaits_quota",
            "accepted_sha",
            "examined_sha",
            "secret_blobs",
            "test_changes",
            "test_proof",
            "prepared",
            "setup_is_stale",
            "copied_files",
            "merging_target",
            "conflicts",
            "changed_paths",
            "budget",
            "swept_at",
            "shelf",
        )

    @extend_schema_field(StandingOutput)
    def get_standing(self, work: Work) -> dict[str, Any]:
        reading = read_work(work)
        return {
            "code": reading.code,
            "text": reading.text,
            "detail": reading.detail or None,
            "needs_you": reading.needs_you,
        }

    @extend_schema_field(SpendOutput)
    def get_usage(self, work: Work) -> dict[str, Any]:
        spend = getattr(work, "spend", None) or spend_by_work([work])[work.id]
        return dict(cached_instance(SpendOutput).to_representation(spend))

    @extend_schema_field(NextStepOutput)
    def get_next_step(self, work: Work) -> dict[str, str]:
        step = read_work(work).next_step
        return {"code": step.code.value, "text": step.text}

    @extend_schema_field(s.DictField(child=BindingOutput(), help_text="By Role, or by a further review's name."))
    def get_bindings(self, work: Work) -> dict[str, dict[str, Any]]:
        shown = ("profile", "revision", "fallbacks", "preferred", "escalation", "changed_by", "why")
        return {
            binding.seat_name: {name: getattr(binding, name) for name in shown}
            | {"changed_at": binding.changed_at.isoformat()}
            for binding in work.bindings.all()
        }


class EditOutput(Output):
    class Meta:
        model = Edit
        fields = "__all__"


class AttemptOutput(Output):
    input_handoff: s.Field[Any, Any, Any, Any] = s.PrimaryKeyRelatedField(read_only=True)
    output_handoff: s.Field[Any, Any, Any, Any] = s.PrimaryKeyRelatedField(read_only=True, allow_null=True)
    events_pruned = s.BooleanField()

    class Meta:
        model = Attempt
        exclude = ("budget",)


class DecisionOutput(Output):
    class Meta:
        model = Decision
        fields = "__all__"


class HandoffOutput(Output):
    digest = s.CharField(source="artifact.digest")

    class Meta:
        model = Handoff
        fields = "__all__"


class ArtifactOutput(Output):
    broken = s.SerializerMethodField()
    pruned = s.BooleanField()

    class Meta:
        model = ArtifactRef
        fields = "__all__"

    def get_broken(self, artifact: ArtifactRef) -> bool:
        return artifacts.is_broken(artifact)


class CheckRunOutput(Output):
    stale = s.BooleanField()
    log_pruned = s.BooleanField()

    class Meta:
        model = CheckRun
        fields = "__all__"


class LedgerOutput(Output):
    id = s.CharField()

    class Meta:
        model = LedgerEntry
        fields = "__all__"


class JobOutput(Output):
    class Meta:
        model = Job
        exclude = ("arguments", "about_work", "awaited_account", "token")


class ApprovalOutput(Output):
    class Meta:
        model = Approval
        fields = "__all__"


class RuleOutput(Output):
    class Meta:
        model = Rule
        exclude = ("revoked_at",)
