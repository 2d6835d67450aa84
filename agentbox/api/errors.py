"""Gives every error the same body: `code`, `detail`, and `fields` where fields are at fault."""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.core.exceptions import DisallowedHost
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from rest_framework import exceptions
from rest_framework.response import Response

from agentbox.inputs.idempotency import KeyReused
from works.errors import AgentBoxError, Forbidden, Invalid
from works.system.database_errors import outage_message
from works.system.full_disk import disk_problem, full_disk_message

_STATUS = {Invalid: 400, Forbidden: 403, KeyReused: 422}
ERRORS_PER_FIELD = 20


def field_errors(error: exceptions.ValidationError | Invalid) -> dict[str, list[str]]:
    if isinstance(error, Invalid):
        return {error.field: [error.detail]}
    by_field = error.detail if isinstance(error.detail, dict) else {"body": error.detail}
    return {
        "body" if name == "non_field_errors" else name: list(islice(_flatten(detail), ERRORS_PER_FIELD))
        for name, detail in by_field.items()
    }


def _flatten(detail: Any, place: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _flatten(inner, place if key == "non_field_errors" else f"{place}{key}: ")
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _flatten(inner, place if isinstance(inner, str) else f"{place}{index}: ")
    else:
        yield f"{place}{detail}"


def _bad_body(code: str, detail: str) -> Response:
    return Response({"code": code, "detail": detail, "fields": {"body": [detail]}}, 400)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, exceptions.ValidationError | Invalid):
        fields = field_errors(error)
        detail = " ".join(f"{name}: {' '.join(messages)}" for name, messages in fields.items())
        return Response({"code": "invalid", "detail": detail, "fields": fields}, 400)
    if isinstance(error, AgentBoxError):
        return Response({"code": error.code, "detail": error.detail}, _STATUS.get(type(error), 409))
    if isinstance(error, RecursionError):
        return _bad_body("invalid", "The body is nested too deeply.")
    if isinstance(error, exceptions.ParseError):
        return _bad_body(error.default_code, str(error.detail))
    if isinstance(error, Http404):
        return Response({"code": "not_found", "detail": str(error) or "Not found."}, 404)
    if isinstance(error, exceptions.APIException):
        headers = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else {}
        return Response({"code": error.default_code, "detail": str(error.detail)}, error.status_code, headers=headers)
    if outage := outage_message(error):
        code = "disk_full" if full_disk_message(error) else "busy"
        return Response({"code": code, "detail": f"{outage} Try again, with the same Idempotency-Key."}, 503)
    return None


def _error_response(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"code": code, "detail": detail}, status=status)
    return render(None, "error.html", {"detail": detail}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return _error_response(
            request, 400, "invalid", "This host name is not allowed. Add it to AGENTBOX_ALLOWED_HOSTS."
        )
    return _error_response(request, 400, "invalid", "The request is malformed.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error_response(request, 403, "forbidden", str(exception) or "Nothing can be changed here.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = "" if request.path.endswith("/") else " Addresses end with a slash."
    return _error_response(request, 404, "not_found", f"There is nothing at this address.{hint}")


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if full := full_disk_message(error) or disk_problem():
        return _error_response(request, 503, "disk_full", full)
    if outage := error and outage_message(error):
        return _error_response(request, 503, "busy", f"{outage} Try again.")
    return _error_response(
        request, 500, "error", "Agent-Box itself failed. The details are in logs/web.log in its home."
    )
