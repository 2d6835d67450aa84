"""Base classes and decorators for the API's views."""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, ClassVar
from urllib.parse import quote

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.authentication import actor_of
from agentbox.api.filters import Filter, filter_by
from agentbox.api.pagination import NewestFirst, OldestFirst
from agentbox.inputs.fields import Input, validated
from agentbox.inputs.idempotency import Act, Answer, once
from agentbox.outputs.records import Output
from runs.models import Job
from works.actor import Actor
from works.system.lookups import besides

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    str,
    OpenApiParameter.HEADER,
    description="The same key and body give the first answer again, for 30 days.",
)
# Selective filters, whose index the query should use, and broad ones, whose index it should then avoid.
_SELECTIVE_FILTERS = {"work", "attempt", "task_ref", "portfolio", "comparison", "parent", "reason"}
_BROAD_FILTERS = ("project", "status", "workflow")


def post(body: type[serializers.Serializer[Any]] | None, answer: Any, **options: Any) -> Callable[[Any], Any]:
    """Declare a POST on one record, which answers 202. Without a `body`, the request may have no fields."""
    documented = extend_schema(request=body, responses={202: with_job(answer)}, parameters=[IDEMPOTENCY_KEY])

    def declare(view: Callable[..., Response]) -> Any:
        @wraps(view)
        def checked(self: "Resource", request: Request, **where: str) -> Response:
            if body is None:
                validated(Input, request.data)
            return view(self, request, **where)

        return documented(action(detail=True, methods=["post"], **options)(checked))

    return declare


def creates(body: type[Input], answer: type[serializers.Serializer[Any]]) -> Callable[[Any], Any]:
    return extend_schema(request=body, responses={201: answer}, parameters=[IDEMPOTENCY_KEY])


@cache
def with_job(serializer: type[Output]) -> type[Output]:
    """`serializer` with a `job` field added, for an action's response."""
    job = serializers.CharField(allow_null=True, help_text="The Job that carries the action out, if one does.")
    return type(serializer.__name__.replace("Output", "ActionOutput"), (serializer,), {"job": job})


def nested_list(
    name: str,
    find: Callable[[Any], QuerySet[Any]],
    serializer: type[Output],
    *by: str,
    about: str,
    newest: bool = False,
) -> Any:
    """Declare a list under one record, such as a Work's Attempts. `by` names the fields to filter by."""
    filters = filter_by(serializer.Meta.model, *by)

    def view(self: "Resource", request: Request, pk: str) -> Response:
        found = find(self.get_object()).filter(besides(**self.query(filters)))
        return self.page_of(found, serializer, NewestFirst() if newest else OldestFirst())

    view.__name__, view.__doc__ = name, f"{about}, {'newest' if newest else 'oldest'} first."
    return extend_schema(parameters=[filters], responses=serializer(many=True))(action(detail=True)(view))


def with_warnings(response: Response, texts: list[str]) -> Response:
    """Add warnings to a successful response, in the Agentbox-Warning header."""
    if texts:
        response["Agentbox-Warning"] = quote(" ".join(texts)[:1000], safe=" ,:()")
    return response


def query_of(request: Request, serializer: Filter) -> dict[str, Any]:
    given = {name: request.query_params.get(name) for name in serializer().get_fields()}
    return validated(serializer, {name: value for name, value in given.items() if value})


class Resource(viewsets.GenericViewSet[Any]):
    lookup_value_regex = "[^/]+"

    @property
    def actor(self) -> Actor:
        return actor_of(self.request)

    def run_once(self, prepare: Callable[[], Act]) -> Response:
        """Run a POST's action at most once per Idempotency-Key."""
        request = self.request
        status, body = once(
            request.headers.get("Idempotency-Key", ""), [self.actor.scope, request.path, request.data], prepare
        )
        return Response(body, status)

    def acknowledge(self, prepare: Callable[[Any], Callable[[], object]]) -> Response:
        """Run an action on this record. Answer 202 with the record, and the id of the Job that the action returns."""

        def with_answer() -> Act:
            record = self.get_object()
            act = prepare(record)

            def answer() -> Answer:
                job = act()
                return 202, {**self.get_serializer(record).data, "job": job.id if isinstance(job, Job) else None}

            return answer

        return self.run_once(with_answer)

    def run_action(self, act: Callable[..., object], argument: str, body: type[Input] = Input) -> Response:
        """Call `act` with the actor, the validated `body`, and this record as its keyword `argument`."""
        fields = validated(body, self.request.data)
        return self.acknowledge(lambda record: partial(act, actor=self.actor, **{argument: record}, **fields))

    def query(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return query_of(self.request, serializer)

    def page_of(self, found: QuerySet[Any], serializer: Any, paginator: NewestFirst) -> Response:
        return paginator.get_paginated_response(
            serializer(paginator.paginate_queryset(found, self.request), many=True).data
        )

    def run_creation(self, prepare: Callable[[Any, Actor], Callable[[], object]]) -> Response:
        """Create a record and answer 201. `prepare` is a function like those in `inputs.to_action`."""

        def with_answer() -> Act:
            create = prepare(self.request.data, self.actor)
            return lambda: (201, self.get_serializer(create()).data)

        return self.run_once(with_answer)


class IdFilter(serializers.Serializer[Any]):
    id = serializers.CharField(required=False, help_text="The start of an id.")


class Collection(mixins.RetrieveModelMixin, Resource):
    """Records that can be listed, and read one by one."""

    filters: ClassVar[Filter]

    def filtered(self, **equal: Any) -> QuerySet[Any]:
        return self.get_queryset().filter(**equal)

    def listed(self) -> QuerySet[Any]:
        wanted, start = self.query(self.filters), self.query(IdFilter).get("id")
        is_narrow = start or wanted.keys() & _SELECTIVE_FILTERS
        broad = {name: wanted.pop(name) for name in _BROAD_FILTERS if is_narrow and name in wanted}
        found = self.filtered(**wanted).filter(besides(**broad))
        if start:
            # Unlike LIKE, a range uses the index.
            found = found.filter(pk__range=(start, start + "z" * 12))
        return found

    def list(self, request: Request) -> Response:
        return self.page_of(self.listed(), self.serializer_class, NewestFirst())
