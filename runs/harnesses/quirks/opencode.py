"""OpenCode reports its retries only through its HTTP API, and keeps all providers' sign-ins in one file."""

from pathlib import Path
from typing import Any

from runs.acp.tools import ToolCall, own_tools
from runs.harnesses.base import through_script
from runs.harnesses.described import Described
from runs.harnesses.retries import Retry, TurnSoFar, noted_retry

WATCHER = Path(__file__).with_name("opencode_watcher.py")
_OWN_TOOLS = own_tools("{server}_{tool}")


class Quirks(Described):
    def wrap(self, argv: list[str]) -> tuple[list[str], list[Path]]:
        return through_script(WATCHER, argv) if argv[-1] == "acp" else super().wrap(argv)

    def add_sign_in(self, stored: Any, new: Any) -> Any:
        return stored | new if isinstance(stored, dict) else new

    def pending_retry(self, so_far: TurnSoFar) -> Retry | None:
        return noted_retry(so_far)

    def refine_tool_call(self, call: ToolCall, meta: dict[str, Any]) -> None:
        # Only a call's first title is the name of its tool.
        if call.status == "pending" and call.kind == "other":
            call.own_tool = _OWN_TOOLS.get(call.title, "")
