"""Sends spans to the collector that the OTEL_* variables name."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import requests
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import Decision

from agentbox.monitoring.spans import Span
from works.errors import EnvironmentFault


class Undelivered(EnvironmentFault):
    pass


class Rejected(Undelivered):
    """The spans themselves are at fault, so sending them again cannot succeed."""


class Collector:
    """A connection to the collector. It is not thread-safe."""

    def __init__(self, *, timeout_s: float | None = None) -> None:
        self._ids, self._session, release = _Ids(), _Session(), version("agentbox-work")
        try:
            ours = Resource.create({SERVICE_NAME: "agentbox", SERVICE_VERSION: release})
            resource = ours.merge(OTELResourceDetector().detect())
            self._provider = TracerProvider(resource=resource, id_generator=self._ids, shutdown_on_exit=False)
            self._exporter = OTLPSpanExporter(session=self._session, timeout=timeout_s)
        except ValueError as error:
            raise EnvironmentFault(f"No traces are sent. An OTEL_* variable is invalid: {error}") from error
        self._tracer = self._provider.get_tracer("agentbox", release)

    def send(self, spans: Iterable[Span]) -> None:
        """Send the spans of sampled Works in one request. Raises Undelivered."""
        if recorded := [each for span in spans if (each := self._record(span))]:
            self._export(recorded)

    def probe(self) -> None:
        """Send a request without spans. Raises Undelivered."""
        # Some collectors reject an empty request, which still shows that they answer.
        with suppress(Rejected):
            self._export([])

    def _export(self, spans: list[ReadableSpan]) -> None:
        self._session.problem = Rejected("The spans could not be encoded.")
        self._exporter.export(spans)
        if self._session.problem:
            raise self._session.problem

    def _record(self, span: Span) -> ReadableSpan | None:
        self._ids.span = span
        trace_id = self._ids.generate_trace_id()
        # The sampler decides as for the root, which comes last, so that a trace is sent whole or not at all.
        if self._provider.sampler.should_sample(None, trace_id, span.name).decision != Decision.RECORD_AND_SAMPLE:
            return None
        parent: trace.Span = trace.INVALID_SPAN
        if span.parent:
            sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
            parent = trace.NonRecordingSpan(trace.SpanContext(trace_id, _span_id(span.parent), False, sampled))
        attributes = {name: value for name, value in span.attributes.items() if value is not None and value != ""}
        recorded = self._tracer.start_span(
            span.name,
            trace.set_span_in_context(parent),
            attributes={"agentbox.work.id": span.work, **attributes},
            start_time=_nanoseconds(span.start),
        )
        if "error.type" in attributes:
            recorded.set_status(trace.StatusCode.ERROR)
        # A span's start and end may come from two machines' clocks.
        recorded.end(_nanoseconds(max(span.start, span.end)))
        return recorded if isinstance(recorded, ReadableSpan) else None


class _Ids(IdGenerator):
    """Derives ids from the records, so that a trace is connected whichever process sends which part of it."""

    span: Span

    def generate_trace_id(self) -> int:
        return int.from_bytes(hashlib.sha256(self.span.work.encode()).digest()[:16])

    def generate_span_id(self) -> int:
        return _span_id(self.span.key)


def _span_id(key: str) -> int:
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[-8:])


def _nanoseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000) * 1000


class _Session(requests.Session):
    """Keeps why the last request failed, which the exporter only logs. No reason quotes the address or a header."""

    problem: Undelivered | None = None

    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        try:
            response = super().request(*args, **kwargs)
        except Exception as error:
            self.problem = Undelivered(_explain(error))
            raise
        status = response.status_code
        is_final = status in (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        answer = f"The collector answered with the status {status}.{_ADVICE.get(status, '')}"
        self.problem = None if status < 300 else Rejected(answer) if is_final else Undelivered(answer)
        return response


_ADVICE = {
    **dict.fromkeys((401, 403), " Check OTEL_EXPORTER_OTLP_HEADERS."),
    **dict.fromkeys((301, 302, 307, 308, 404, 405), " Check the endpoint's address."),
}


def _explain(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "The TLS handshake with the collector failed. Check OTEL_EXPORTER_OTLP_CERTIFICATE."
    if isinstance(error, requests.Timeout):
        return "The collector did not answer in time."
    if isinstance(error, requests.ConnectionError):
        return "The collector can't be reached. Check that it runs, and that the endpoint is its HTTP port."
    return f"The request to the collector failed ({type(error).__name__}). Check the OTEL_EXPORTER_OTLP_* variables."
