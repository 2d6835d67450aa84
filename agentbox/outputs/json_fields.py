"""Describes the models' JSON fields for the OpenAPI schema. A list that is not named here holds strings."""

from functools import cache
from typing import Any

from drf_spectacular.utils import extend_schema_field
from pydantic import TypeAdapter
from rest_framework import serializers as s

from agentbox.inputs.fields import CheckInput, ReviewInput, SecretOrText, SpendingInput
from agentbox.inputs.projects import McpServerInput, ResourcesInput
from agentbox.inputs.schedules import SavedWorkInput, TriggerInput
from agentbox.inputs.works import TaskInput
from runs.acp.turn import Usage
from schedules.policy import Policy
from works.config.capabilities import CapabilityReport
from works.workflows.definitions import Step
from works.workflows.report import Report


def documented_as(schema: Any) -> type[s.JSONField]:
    """A JSONField class that is documented as `schema` and passes its value through unchanged."""
    return extend_schema_field(schema)(type("Json", (s.JSONField,), {}))


class ResolutionOutput(s.Serializer[Any]):
    """How an Attempt's agent was run. It has further fields once the launch was planned."""

    profile = s.CharField()
    profile_digest = s.CharField()
    harness = s.CharField()
    harness_version = s.CharField(allow_null=True)
    provider = s.CharField()
    account = s.CharField()
    requested_model = s.CharField(allow_null=True, required=False, help_text="What the Profile asked for.")
    model = s.CharField(allow_null=True, help_text="What is known to have run.")
    transport = s.CharField()
    approval_policy = s.CharField()
    capabilities = documented_as(CapabilityReport)()
    sandbox = s.DictField()
    resumed = s.BooleanField()


_SCHEMAS: dict[str, Any] = {
    "checks": CheckInput(many=True),
    "mcp_servers": McpServerInput(many=True),
    "env": s.DictField(child=SecretOrText()),
    "publish_env": s.DictField(child=SecretOrText()),
    "bindings": s.DictField(child=s.CharField()),
    "fallbacks": s.DictField(child=s.ListField(child=s.CharField())),
    "escalation": s.DictField(child=s.ListField(child=s.CharField())),
    "reviews": ReviewInput(many=True),
    "workflow_steps": {"type": "array", "items": TypeAdapter(Step).json_schema()},
    "tasks": TaskInput(many=True),
    "limits": SpendingInput,
    "daily_limits": SpendingInput,
    "resources": ResourcesInput,
    "resolution": ResolutionOutput,
    "report": Report,
    "usage": TypeAdapter(Usage).json_schema(),
    "undone_attempts": s.ListField(child=s.IntegerField()),
    "trigger": TriggerInput,
    "work": SavedWorkInput,
    "policy": Policy,
}


@cache
def json_field(name: str, *, is_list: bool) -> type[s.JSONField]:
    return documented_as(_SCHEMAS.get(name) or (s.ListField(child=s.CharField()) if is_list else s.DictField()))
