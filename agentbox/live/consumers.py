"""WebSocket consumers that stream an Attempt's events and the ids of changed records."""

import asyncio
import json
import logging
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer

from agentbox.live.ledger_poller import poller
from agentbox.live.tailing import INTERVAL_S, size_of, tails
from agentbox.web.work.transcript import Transcript, window
from runs.acp.eventlog import Event, EventReader
from works.models import Attempt

log = logging.getLogger(__name__)

STATUS_POLL_S = 1.0
EVENTS_PER_FRAME = 500
# Well below the 1 MiB that many clients accept. A single event or block that is larger has a frame to itself.
FRAME_BYTES = 256 << 10


def batches(items: list[Any]) -> Iterator[list[Any]]:
    """Split `items` into the lists of one frame each. There is always at least one."""
    batch: list[Any] = []
    size = 0
    for item in items:
        length = len(json.dumps(item)) + len(", ")
        if batch and size + length > FRAME_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += length
    yield batch


class _Stream(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    """A WebSocket that only sends, and ignores what it receives."""

    _sending: "asyncio.Task[None] | None" = None

    async def connect(self) -> None:
        await self.accept()
        self._sending = asyncio.create_task(self.stream())
        self._sending.add_done_callback(self._close_after_error)

    async def stream(self) -> None:
        raise NotImplementedError

    def _close_after_error(self, task: "asyncio.Task[None]") -> None:
        """Close the socket if streaming failed, so that the client reconnects with its cursor."""
        if not task.cancelled() and task.exception():
            log.error("The stream %s failed.", self.scope["path"], exc_info=task.exception())
            self._sending = asyncio.create_task(self.close(code=4500))

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        pass

    async def disconnect(self, code: int) -> None:
        if self._sending:
            self._sending.cancel()


class AttemptEvents(_Stream):
    """Streams an Attempt's events, and closes normally after the last one once the Attempt has ended."""

    reports_pruning = True

    async def connect(self) -> None:
        self._attempts = Attempt.objects.filter(pk=self.scope["url_route"]["kwargs"]["attempt_id"])
        attempt = await database_sync_to_async(self._attempts.first)()
        after = parse_qs(self.scope["query_string"].decode("latin-1")).get("after", [""])[0]
        if attempt is None or not re.fullmatch(r"\d{0,18}", after):
            await self.close()
            return
        self._path = attempt.events_path
        self._reader = EventReader(self._path, await self.begin(attempt, int(after) if after else None))
        await super().connect()

    async def begin(self, attempt: Attempt, after: int | None) -> int:
        return after or 0

    async def frames(self, events: list[Event]) -> list[dict[str, Any]]:
        return [{"events": batch} for batch in batches(events)]

    async def stream(self) -> None:
        has_ended = database_sync_to_async(self._attempts.exclude(status=Attempt.Status.RUNNING).exists)
        ended, pause_s, poll_at = False, STATUS_POLL_S, 0.0
        while True:
            size = size_of(self._path)
            if events := self._reader.read(EVENTS_PER_FRAME, size=FRAME_BYTES):
                for frame in await self.frames(events):
                    await self.send_json(frame)
                # Skip the status query while events arrive. After a stop event, the status changes in a moment.
                pause_s = INTERVAL_S if events[-1]["type"] == "stop" else STATUS_POLL_S
                poll_at = time.monotonic() + pause_s
            if events and self._reader.offset < size:
                await asyncio.sleep(0)
            elif ended and not events:
                if self.reports_pruning and await database_sync_to_async(lambda: self._attempts.get().events_pruned)():
                    await self.send_json({"events": [], "pruned": True})
                await self.close(code=1000)
                return
            elif time.monotonic() >= poll_at:
                ended, pause_s = await has_ended(), min(2 * pause_s, STATUS_POLL_S)
                poll_at = time.monotonic() + pause_s
            elif not ended:
                await tails.change(self._path, size, timeout_s=poll_at - time.monotonic())


class AttemptBlocks(AttemptEvents):
    """Streams the events as HTML blocks for the timeline. Without a cursor, it begins near the end."""

    # The page already says that the events were pruned.
    reports_pruning = False

    async def begin(self, attempt: Attempt, after: int | None) -> int:
        self._transcript = Transcript(attempt)
        self._start = (await asyncio.to_thread(window, attempt))[0] if after is None else after
        self._after = self._start
        return self._start

    async def frames(self, events: list[Event]) -> list[dict[str, Any]]:
        blocks = await asyncio.to_thread(lambda: self._transcript.render(self._transcript.add(events)))
        shared = {"start": self._start, "after": self._after, "at": events[-1]["at"]}
        frames = [{**shared, "blocks": batch} for batch in batches(blocks)]
        # Only the last frame moves the cursor, so that a client that is cut off before it gets the rest.
        frames[-1]["after"] = self._after = self._transcript.resume_after
        return frames


class ChangeStream(_Stream):
    """Streams the ids of changed records. A page that refreshes on the first frame, `live`, misses nothing."""

    async def stream(self) -> None:
        async with poller.subscription() as changes:
            await self.send_json({"live": True})
            while True:
                for batch in batches(await changes.get()):
                    await self.send_json({"changed": batch})
