"""Kimi Code asks before it gives a call's input, and records a provider's error only in its own log."""

import json
import time
from contextlib import suppress
from typing import Any

from django.utils import timezone

from runs.acp.tools import ToolCall, own_tools
from runs.failures import Failure
from runs.failures.classify import provider_failure
from runs.harnesses.base import dig
from runs.harnesses.described import Described
from runs.harnesses.retries import TurnSoFar

_OWN_TOOLS = own_tools("mcp__{server}__{tool}")
# It writes the end of a turn to its log a moment after it has answered the prompt.
_LOG_DELAY_S = 3


class Quirks(Described):
    def refine_tool_call(self, call: ToolCall, meta: dict[str, Any]) -> None:
        if call.input is not None:
            return
        # Until a call has input, its title is the name of its tool, and its content is the arguments so far.
        call.own_tool = _OWN_TOOLS.get(call.title, "")
        with suppress(ValueError, RecursionError):
            if isinstance(arguments := json.loads(call.output), dict):
                call.input, call.output = arguments, ""

    def logged_failure(self, so_far: TurnSoFar) -> Failure | None:
        deadline = time.monotonic() + _LOG_DELAY_S
        while not (end := _end_of_turn(so_far)) and time.monotonic() < deadline:
            time.sleep(0.05)
        if dig(end, "reason") != "failed":
            return None
        return provider_failure(str(dig(end, "error", "message")), timezone.now())


def _end_of_turn(so_far: TurnSoFar) -> Any:
    log = so_far.tail_of(f"sessions/*/{so_far.session_id}/agents/main/wire.jsonl", 1 << 16)
    for line in reversed(log.splitlines()):
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            if (entry := json.loads(line))["type"] == "turn.ended":
                return entry if entry["time"] >= 1000 * so_far.turn.started_at.timestamp() else None
    return None
