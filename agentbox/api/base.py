"""What the API's views share."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers, viewsets
from rest_framework.response import Response

from agentbox.api.authentication import actor_of
from agentbox.api.inputs import validated
from agentbox.api.pagination import OldestFirst
from agentbox.idempotency import Act, once
from works.actor import Actor

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", str, OpenApiParameter.HEADER, description="The same key and body give the first answer again."
)


class ProjectFilter(serializers.Serializer[Any]):
    project = serializers.CharField(required=False)


class Resource(viewsets.GenericViewSet[Any]):
    @property
    def actor(self) -> Actor:
        return actor_of(self.request)

    def perform(self, prepare: Callable[[], Act]) -> Response:
        """Answer a POST, once for its Idempotency-Key."""
        request = self.request
        status, body = once(
            request.headers.get("Idempotency-Key", ""), [self.actor.scope, request.path, request.data], prepare
        )
        return Response(body, status)

    def query(self, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return validated(shape, {name: value for name, value in self.request.query_params.items() if value})

    def page_of(self, records: QuerySet[Any], shape: type[serializers.Serializer[Any]]) -> Response:
        paginator = OldestFirst()
        return paginator.get_paginated_response(
            shape(paginator.paginate_queryset(records, self.request), many=True).data
        )
