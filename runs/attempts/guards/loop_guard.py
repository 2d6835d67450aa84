"""Follows a running agent's tool calls, and says when to warn it of a loop and when to stop it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from runs.attempts.guards.loops import STOP_AT, Loop, Result, find_loop
from runs.failures import Failure
from works.vocabulary import FailureClass

REMEMBERED_CALLS = 300


class LoopGuard:
    def __init__(self, last_change_at: Callable[[], float]) -> None:
        """`last_change_at` tells when a file last changed, since a command can edit files without an edit call."""
        self._last_change_at = last_change_at
        self._results: dict[str, Result] = {}
        self._files_changed_at = float("-inf")
        self._warned_at: float | None = None
        self._has_new_result = asyncio.Event()
        self._is_calling = asyncio.Event()

    def record(self, event: dict[str, Any]) -> None:
        self._is_calling.set()
        if event["status"] in ("completed", "failed"):
            self._results[event["id"]] = Result.of(event, time.time())
            if len(self._results) > REMEMBERED_CALLS:
                del self._results[next(iter(self._results))]
            self._has_new_result.set()

    def forget(self) -> None:
        self._results.clear()

    async def next_call(self) -> None:
        """Wait until the agent begins or ends another call."""
        self._is_calling.clear()
        await self._is_calling.wait()

    async def next_verdict(self) -> Loop | Failure:
        """Wait for a Loop to warn about. After that one warning, wait for a Failure if the agent keeps looping."""
        while True:
            await self._has_new_result.wait()
            self._has_new_result.clear()
            if self._verdict():
                self._files_changed_at = await asyncio.to_thread(self._last_change_at)
                if verdict := self._verdict():
                    self._warned_at = self._warned_at or time.time()
                    return verdict

    def _verdict(self) -> Loop | Failure | None:
        loop = find_loop(self._results.values(), files_changed_at=self._files_changed_at)
        if loop is None or self._warned_at is None:
            return loop
        if loop.count >= STOP_AT and loop.last.at > self._warned_at:
            return Failure(FailureClass.IMPLEMENTATION, f"It went in circles despite a warning: {loop}.", "stuck")
        return None
