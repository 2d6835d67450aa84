"""Serves the ASGI application with Daphne, on a socket that is already listening."""

import asyncio
import json
import socket
from collections.abc import Callable
from typing import Any

from daphne.server import Server  # isort: skip  (first, since it installs Twisted's asyncio reactor)
from daphne import http_protocol, ws_protocol
from django.conf import settings
from twisted.internet import reactor, task
from twisted.web.http import HTTPChannel

from works.evidence.attachment_limit import MAX_ATTACHMENT_BYTES

loop: Any = reactor


class BoundedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    """Daphne reads a whole body before Django sees the request, so the limit has to act here."""

    _received = 0
    _refused = False

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        super().gotLength(0)
        self._refuse_above_limit(length or 0)

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._received += len(data)
        self._refuse_above_limit(self._received)
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: bytes) -> None:  # noqa: N802
        if self._refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(*request_line)

    def _refuse_above_limit(self, size: int) -> None:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if size <= limit or self._refused:
            return
        self._refused = True
        detail = (
            f"A request's body can be at most {limit >> 20} MiB, and its attachments {MAX_ATTACHMENT_BYTES:,} bytes."
        )
        body = json.dumps({"code": "too_large", "detail": detail})
        head = f"HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        self.channel.transport.write(f"{head}\r\nConnection: close\r\n\r\n{body}".encode())
        # A client that is still sending gets a moment to read the answer. What it sends meanwhile is dropped.
        loop.callLater(5, self.channel.transport.loseConnection)


class UnlimitedSendProtocol(ws_protocol.WebSocketProtocol):  # type: ignore[misc]
    """Daphne's limit on a message applies in both directions. Here it applies only to what a client sends."""

    maxMessagePayloadSize: int  # noqa: N815

    def sendMessage(self, *message: Any) -> None:  # noqa: N802
        limit, self.maxMessagePayloadSize = self.maxMessagePayloadSize, 0
        try:
            super().sendMessage(*message)
        finally:
            self.maxMessagePayloadSize = limit


class _Drained(asyncio.Event):
    """A Twisted producer that is set once its connection has sent everything, or is lost."""

    resumeProducing = stopProducing = asyncio.Event.set  # noqa: N815
    pauseProducing = asyncio.Event.clear  # noqa: N815


class BackpressureServer(Server):  # type: ignore[misc]
    """Daphne buffers whatever a client has not read yet. Here a stream or a download waits for its client instead."""

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        has_more = message["type"] == "websocket.send" or message.get("more_body")
        # The transport's producer is the connection's HTTP channel, also after an upgrade to a WebSocket.
        channel = getattr(protocol.transport, "producer", None)
        if has_more and channel and protocol.transport.producerPaused:
            channel.registerProducer(drained := _Drained(), True)
            try:
                await drained.wait()
            finally:
                channel.unregisterProducer()


def serve(application: Any, listener: socket.socket, should_stop: Callable[[], bool]) -> None:
    http_protocol.WebRequest = BoundedRequest
    ws_protocol.WebSocketFactory.protocol = UnlimitedSendProtocol
    # Twisted silently closes the connection on a longer request line, and its default is below our longest query.
    HTTPChannel.MAX_LENGTH = HTTPChannel.totalHeadersSize = 256 << 10

    def stop_when_asked() -> None:
        if should_stop():
            watch.stop()
            loop.stop()

    def adopt() -> None:
        listener.setblocking(False)
        loop.adoptStreamPort(listener.fileno(), listener.family, server.http_factory)
        watch.start(0.2, now=False)

    watch = task.LoopingCall(stop_when_asked)
    # Daphne requires an endpoint, but its endpoint type for open sockets supports only IPv4.
    server = BackpressureServer(application, endpoints=["adopted"], signal_handlers=False, ready_callable=adopt)
    server.endpoints = []
    server.run()
