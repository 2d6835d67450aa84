"""Sends requests to a running Agent-Box: at AGENTBOX_URL, or else the server of this machine's home."""

import json
import os
import ssl
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit
from uuid import uuid4

import httpx

from agentbox.bootstrap import home_path, last_address
from agentbox.text import unmistakable
from works.errors import AgentBoxError

Json = dict[str, Any]

TIMEOUT_S = 60
PAGE = 200


class Unreachable(AgentBoxError):
    code = "unreachable"


class Refused(AgentBoxError):
    """An error response from the API."""


def route(*parts: str) -> str:
    """Join path segments, escaped so that none can lead to another route."""
    escaped = (quote(os.fsencode(part), safe="") for part in parts)
    return "".join(f"{part.replace('.', '%2E') if part in ('.', '..') else part}/" for part in escaped)


def http_client(address: str) -> httpx.Client:
    """A client for `address`. Only HTTPS uses the environment's proxy, which over HTTP would see the token."""
    if address.startswith("https://"):
        return httpx.Client(timeout=TIMEOUT_S, verify=ssl.create_default_context())
    # This context trusts no certificate. Plain HTTP needs none, and loading them would slow every request.
    return httpx.Client(timeout=TIMEOUT_S, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trust_env=False)


class Api:
    def __init__(self, name: str = "cli", *, as_controller: bool = False) -> None:
        """`name` is the actor in the audit, unless AGENTBOX_TOKEN is set, whose name then applies."""
        self._name = name
        self._as_controller = as_controller

    @property
    def address(self) -> str:
        address = os.environ.get("AGENTBOX_URL", "").strip().rstrip("/") or last_address()
        if not address.startswith(("http://", "https://")):
            raise Unreachable(f"AGENTBOX_URL is {address}, but must start with http:// or https://.")
        return address

    def get(self, path: str, /, **query: Any) -> Json:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return self.call("GET", f"{path}?{urlencode(given, errors='surrogateescape')}" if given else path)

    def post(self, path: str, /, *, key: str = "", **body: Any) -> Json:
        return self.call("POST", path, {name: value for name, value in body.items() if value is not None}, key=key)

    def pages(self, path: str, /, **query: Any) -> Iterator[Json]:
        yield (page := self.get(path, **{"limit": PAGE, **query}))
        while page["next"]:
            # Use only the link's query: behind a proxy, the rest may name another host or scheme.
            yield (page := self.call("GET", f"{path}?{urlsplit(page['next']).query}"))

    def each(self, path: str, /, **query: Any) -> Iterator[Json]:
        return (record for page in self.pages(path, **query) for record in page["results"])

    def call(self, method: str, path: str, body: Any = None, *, key: str = "") -> Json:
        try:
            return dict(json.loads(self.send(method, path, body, key=key) or "{}"))
        except (ValueError, TypeError) as error:
            raise Unreachable(f"The server at {self.address} is not Agent-Box.") from error

    def send(self, method: str, path: str, body: Any = None, *, key: str = "") -> bytes:
        return self.request(method, path, body, key=key).content

    def request(self, method: str, path: str, body: Any = None, *, key: str = "") -> httpx.Response:
        address = self.address
        headers = {"Content-Type": "application/json", "Idempotency-Key": quote(os.fsencode(key)) or uuid4().hex}
        headers |= {"Agentbox-As-Controller": "true"} if self._as_controller else {}
        url = f"{address}/api/v1/{quote(os.fsencode(path), safe='%/?&=+')}"
        try:
            with http_client(address) as client:
                content = None if body is None else json.dumps(body)
                response = client.request(method, url, content=content, headers=headers, auth=self._authorize)
        except httpx.ReadTimeout as error:
            raise Unreachable(f"Agent-Box at {address} did not answer within {TIMEOUT_S} s.") from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Unreachable(
                f"No Agent-Box answers at {address} ({error}). Start it with `agentbox up`, or set AGENTBOX_URL."
            ) from error
        if warning := response.headers.get("Agentbox-Warning"):
            print(unmistakable(unquote(warning)), file=sys.stderr)
        if response.is_success:
            return response
        if not response.headers.get("Content-Type", "").startswith("application/json"):
            raise Unreachable(f"The server at {address} is not Agent-Box (HTTP {response.status_code}).")
        refusal = response.json()
        raise Refused(refusal.get("detail", f"HTTP {response.status_code}"), code=refusal.get("code"))

    def _authorize(self, request: httpx.Request) -> httpx.Request:
        token = os.environ.get("AGENTBOX_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):
            raise Unreachable("AGENTBOX_TOKEN has characters that are invalid in a token. Copy it again.")
        request.headers["Authorization"] = f"Bearer {token}" if token else f"Pass {self._signature(request)}"
        return request

    def _signature(self, request: httpx.Request) -> str:
        if self.address != last_address():
            raise Unreachable("AGENTBOX_URL needs AGENTBOX_TOKEN. Make one there with `agentbox token create`.")
        key = home_path() / "signing.key"
        if not key.exists():
            raise Unreachable(f"Agent-Box has not run on the home {home_path()} yet. Start it with `agentbox up`.")
        # Imported here, because it loads Django, which takes longer than all the rest.
        from agentbox.auth import local_signatures

        url, idempotency_key = request.url, request.headers["Idempotency-Key"]
        signed = local_signatures.SignedRequest(
            request.method, url.path, url.query.decode(), request.content, idempotency_key, self._as_controller
        )
        return local_signatures.issue(key.read_text(), self._name, signed)
