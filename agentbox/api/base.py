"""What the API's views share."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

from agentbox.api.authentication import actor_of
from agentbox.api.inputs import validated
from agentbox.api.outputs import Output
from agentbox.api.pagination import OldestFirst
from agentbox.idempotency import Act, Answer, once
from runs.models import Job
from works.actor import Actor

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", str, OpenApiParameter.HEADER, description="The same key and body give the first answer again."
)


def post(body: type[serializers.Serializer[Any]] | None, answer: Any, **options: Any) -> Callable[[Any], Any]:
    """Declares an action on one record, which answers 202."""
    documented = extend_schema(request=body, responses={202: answer}, parameters=[IDEMPOTENCY_KEY])
    return lambda view: documented(action(detail=True, methods=["post"], **options)(view))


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

    def acknowledge(self, prepare: Callable[[Any], Callable[[], object]], shape: type[Output]) -> Response:
        """Answer an action on this record with the record and the Job, if the action returns one."""

        def with_answer() -> Act:
            record = self.get_object()
            act = prepare(record)

            def answer() -> Answer:
                job = act()
                return 202, {**shape(record).data, "job": job.id if isinstance(job, Job) else None}

            return answer

        return self.perform(with_answer)

    def query(self, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return validated(shape, {name: value for name, value in self.request.query_params.items() if value})

    def page_of(self, records: QuerySet[Any], shape: type[serializers.Serializer[Any]]) -> Response:
        paginator = OldestFirst()
        return paginator.get_paginated_response(
            shape(paginator.paginate_queryset(records, self.request), many=True).data
        )
