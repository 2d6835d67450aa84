"""API routes for a self-hosted model server, such as Ollama."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Resource, creates, with_warnings
from agentbox.inputs.projects import LocalModelInput, ModelServerInput
from agentbox.onboarding.local_models import choose_model, list_models
from agentbox.outputs.records import ProfileOutput
from works.actor import Actor


class ServedModelOutput(s.Serializer[Any]):
    id = s.CharField()
    context_tokens = s.IntegerField(source="context", allow_null=True, help_text="Null if the server does not tell.")


class ServedModelsOutput(s.Serializer[Any]):
    models = ServedModelOutput(many=True)


class LocalModels(Resource):
    serializer_class = ProfileOutput

    @extend_schema(request=ModelServerInput, responses=ServedModelsOutput)
    @action(detail=False, methods=["post"], url_path="list")
    def served(self, request: Request) -> Response:
        """Ask an OpenAI-compatible server for its models. It changes nothing."""
        return Response(ServedModelsOutput({"models": list_models(request.data, self.actor)}).data)

    @creates(LocalModelInput, ProfileOutput)
    def create(self, request: Request) -> Response:
        """Add a Profile for one of a server's models."""
        warnings = []

        def prepare(data: Any, actor: Actor) -> Any:
            choice = choose_model(data, actor)
            warnings.append(choice.warning)
            return choice.store

        return with_warnings(self.run_creation(prepare), list(filter(None, warnings)))
