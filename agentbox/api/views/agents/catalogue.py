"""The API routes for the catalogue of agents."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import IDEMPOTENCY_KEY, Resource, creates, with_warnings
from agentbox.api.pagination import OffsetQuery, page_by_offset
from agentbox.inputs.fields import Input, validated
from agentbox.inputs.idempotency import Act, Answer
from runs.actions.agents.catalogue import UNTESTED_WARNING, add_from_registry, fetch_registry
from runs.harnesses.acp_registry.catalogue import catalogue
from runs.harnesses.base import TESTED


class HarnessOutput(s.Serializer[Any]):
    name = s.CharField(help_text="A Profile's `harness`. If its `source` is `registry`, add the agent first.")
    label = s.CharField()  # type: ignore[assignment]
    description = s.CharField()
    source = s.ChoiceField(["built_in", "home", "registry"])  # type: ignore[assignment]
    tested = s.ChoiceField(list(TESTED))
    version = s.CharField()
    origin = s.CharField(help_text="The package or the address that its program comes from.")
    installed = s.BooleanField()
    problem = s.CharField(help_text="Why it can't be added, or empty.")
    registry_version = s.CharField(help_text="For an added agent, the registry's version if it differs.")


class RegistryOutput(s.Serializer[Any]):
    fetched_at = s.DateTimeField(allow_null=True)
    skipped = s.IntegerField(help_text="How many of the registry's entries could not be read.")


@extend_schema_serializer(many=False)
class HarnessesOutput(s.Serializer[Any]):
    results = HarnessOutput(many=True)
    next = s.CharField(allow_null=True)
    registry = RegistryOutput()


class HarnessInput(Input):
    name = s.CharField(help_text="Its id in the registry.")
    version = s.CharField(required=False, help_text="If given, any other version is refused.")


class Harnesses(Resource):
    serializer_class = HarnessOutput
    pagination_class = None

    @extend_schema(parameters=[OffsetQuery], responses=HarnessesOutput)
    def list(self, request: Request) -> Response:
        """The built-in agents, the agents defined in the home, and those in the last fetched copy of the registry."""
        found = catalogue()
        page = page_by_offset(request, found.agents, self.query(OffsetQuery))
        return Response(HarnessesOutput({**page, "registry": found}).data)

    @creates(HarnessInput, HarnessOutput)
    def create(self, request: Request) -> Response:
        """Add an agent of the registry, at its present version. This installs nothing."""
        given = validated(HarnessInput, request.data)

        def add() -> Answer:
            add_from_registry(**given, actor=self.actor)
            return 201, HarnessOutput(next(each for each in catalogue().agents if each.name == given["name"])).data

        return with_warnings(self.run_once(lambda: add), [UNTESTED_WARNING])

    @extend_schema(request=None, responses=RegistryOutput, parameters=[IDEMPOTENCY_KEY])
    @action(detail=False, methods=["post"])
    def fetch(self, request: Request) -> Response:
        """Fetch the ACP registry. If that fails, the earlier copy stays."""
        validated(Input, request.data)

        def prepare() -> Act:
            store = fetch_registry(actor=self.actor)

            def answer() -> Answer:
                store()
                return 200, RegistryOutput(catalogue()).data

            return answer

        return self.run_once(prepare)
