"""Reports the query parameters that a route did not read, so that a misspelt filter does not go unnoticed."""

import logging
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponseBase, QueryDict

from agentbox.http.middleware import View

log = logging.getLogger(__name__)

HEADER = "Agentbox-Ignored-Parameters"
# Proxies refuse a response with long headers.
MOST_NAMED, NAME_BYTES = 20, 60


class _WatchedQuery(QueryDict):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self._read.add(name)
        return super().__getitem__(name)

    def ignored(self) -> Iterator[str]:
        for name, values in self.lists():
            if name in self._read:
                # Only the last value of a repeated parameter counts.
                yield from (f"{name}={value}" for value in values if value != values[-1])
            else:
                yield name


def name_ignored_parameters(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (request.path.startswith("/api/") and request.META.get("QUERY_STRING")):
            return get_response(request)
        query = _WatchedQuery(request.META["QUERY_STRING"])
        request.GET = query  # type: ignore[assignment]
        response = get_response(request)
        # A view that refused the request may not have read its parameters yet.
        if response.status_code < 300 and (ignored := list(query.ignored())[:MOST_NAMED]):
            response[HEADER] = ", ".join(quote(name.encode()[:NAME_BYTES], safe="=") for name in ignored)
            log.warning("%s %s ignored the query parameters %s.", request.method, request.path, response[HEADER])
        return response

    return middleware
