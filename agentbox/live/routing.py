"""The WebSocket routes, behind the same checks as HTTP: Host, Origin, and a token or a session."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.db import database_sync_to_async
from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from django.urls import path, re_path

from agentbox.auth.tokens import token_in
from agentbox.live.consumers import AttemptBlocks, AttemptEvents, ChangeStream
from agentbox.live.revocation import closed_on_revocation

_deny = WebsocketDenier.as_asgi()
_router = URLRouter(
    [
        path("ws/attempts/<str:attempt_id>/", AttemptEvents.as_asgi()),
        path("ws/attempts/<str:attempt_id>/blocks/", AttemptBlocks.as_asgi()),
        path("ws/changes/", ChangeStream.as_asgi()),
        re_path("", _deny),
    ]
)


async def _credential_of(scope: dict[str, Any]) -> Any:
    """The token or the user that the connection is made with, or None if it is refused."""
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    host, origin = headers.get("host", ""), headers.get("origin")
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        return None
    # The port counts too: another server on this machine is another origin, but gets our cookie sent along.
    if origin not in (None, f"http://{host}", f"https://{host}"):
        return None
    if "authorization" in headers:
        return await database_sync_to_async(token_in)(headers["authorization"])
    return scope["user"] if origin is not None and scope["user"].is_authenticated else None


async def _guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if (credential := await _credential_of(scope)) is None:
        await _deny(scope, receive, send)
        return
    async with closed_on_revocation(credential, send):
        await _router(scope, receive, send)


websocket_application = AuthMiddlewareStack(_guarded)
