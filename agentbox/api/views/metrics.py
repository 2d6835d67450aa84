"""/metrics, for Prometheus."""

from typing import Any

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentbox.monitoring.configuration import missing_extra


class Metrics(APIView):
    # Leaves this route out of the OpenAPI schema.
    schema = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)

    def get(self, request: Request) -> HttpResponse:
        if problem := missing_extra():
            return Response({"code": "not_installed", "detail": problem}, 501)
        from agentbox.monitoring.metrics import scrape

        text, content_type = scrape(request.headers.get("Accept", ""))
        return HttpResponse(text, content_type)
