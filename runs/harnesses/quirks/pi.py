"""pi sends permission requests and errors through our extension, and keeps all providers' sign-ins in one file."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.utils import timezone

from runs.acp.tools import ToolCall, own_tools
from runs.acp.turn import Turn
from runs.failures import Failure
from runs.failures.classify import provider_failure
from runs.harnesses.base import dig
from runs.harnesses.described import Described

LAUNCHER = Path(__file__).with_name("pi_launcher.mjs")
_OWN_TOOLS = own_tools("mcp__{server}__{tool}")
_KINDS = {"bash": "execute", "write": "edit", "edit": "edit"}
_FAILED = "pi's model call failed: "


class Quirks(Described):
    def wrap(self, argv: list[str]) -> tuple[list[str], list[Path]]:
        if len(argv) == 2 and argv[1].endswith(self.program):
            return [argv[0], str(LAUNCHER), argv[1]], [LAUNCHER]
        return super().wrap(argv)

    def add_sign_in(self, stored: Any, new: Any) -> Any:
        return stored | new if isinstance(stored, dict) else new

    def refine_tool_call(self, call: ToolCall, meta: dict[str, Any]) -> None:
        if call.id.startswith("pi-ui-"):
            _read_request(call)
            return
        call.own_tool = _OWN_TOOLS.get(call.title, "") if call.kind == "other" else ""
        if call.kind == "execute":
            call.input = {"command": call.title}
        call.output += str(dig(meta, "terminal_output", "data") or "")
        if isinstance(exit_code := dig(meta, "terminal_exit", "exit_code"), int):
            call.exit_code = exit_code

    def failure_in(self, turn: Turn) -> Failure | None:
        last_line = turn.last_words.strip().rpartition("\n")[2]
        if last_line.startswith(_FAILED):
            return provider_failure(last_line.removeprefix(_FAILED), timezone.now())
        return super().failure_in(turn)


def _read_request(call: ToolCall) -> None:
    """A request is a dialog whose title is the tool, and whose message is the input."""
    # It has an id of its own, which no update will ever close.
    call.status = "completed"
    with suppress(ValueError, KeyError, TypeError):
        tool, given = call.title, json.loads(call.input["message"])
        call.kind = _KINDS.get(tool, "other")
        call.input = given if tool in _KINDS else {"tool": tool, "input": given}
        call.title = call.command or " ".join([tool, *call.paths])
        if tool == "write":
            call.edits = {given["path"]: ("", given["content"])}
        elif tool == "edit":
            old, new = ("\n".join(edit[side] for edit in given["edits"]) for side in ("oldText", "newText"))
            call.edits = {given["path"]: (old, new)}
