"""Codex reports its retries, its usage and its errors outside ACP, and refreshes its sign-in through us."""

import re
from datetime import timedelta
from typing import Any

from django.utils import timezone

from runs.acp.tools import ToolCall, own_tools
from runs.acp.turn import Turn
from runs.acp.usage_windows import Window
from runs.failures import Failure
from runs.failures.classify import provider_failure
from runs.harnesses.base import dig
from runs.harnesses.described import Described
from runs.harnesses.quirks.codex_usage import windows_in_session
from runs.harnesses.retries import Retry, TurnSoFar
from runs.harnesses.sign_in import TokenEndpoint

_OWN_TOOLS = own_tools("{server}/{tool}")
# SQLite starts its write-ahead log over at 4 MB.
_LOG_BYTES = 8 << 20
# It writes its log every few seconds, so by then the retry is in it.
_LOG_DELAY = timedelta(minutes=1)


def _tokens(fields: Any) -> dict[str, Any]:
    return {name: fields[name] for name in ("id_token", "access_token", "refresh_token") if dig(fields, name)}


def _with_tokens(stored: Any, answer: dict[str, Any]) -> Any:
    return stored | {"tokens": stored["tokens"] | _tokens(answer), "last_refresh": timezone.now().isoformat()}


class Quirks(Described):
    token_endpoint = TokenEndpoint(
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
        "https://auth.openai.com/oauth/token",
        ("CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"),
        lambda stored: _tokens(dig(stored, "tokens")),
        _with_tokens,
    )

    def refine_tool_call(self, call: ToolCall, meta: dict[str, Any]) -> None:
        call.output += str(dig(meta, "terminal_output_delta", "data") or "")
        if isinstance(exit_code := dig(meta, "terminal_exit", "exit_code"), int):
            call.exit_code = exit_code
        call.own_tool = _OWN_TOOLS.get(f"{dig(call.input, 'server')}/{dig(call.input, 'tool')}", "")

    def pending_retry(self, so_far: TurnSoFar) -> Retry | None:
        """Codex announces a retry over ACP, but only its log says when."""
        turn = so_far.turn
        reported = next(filter(None, (dig(signal, "codex", "error") for signal in reversed(turn.signals))), None)
        if not (dig(reported, "willRetry") and timezone.now() - turn.signalled_at < _LOG_DELAY):
            return None
        # Searched as bytes, since a database that the sandbox can write is not safe to open.
        log = so_far.tail_of("logs_*.sqlite-wal", _LOG_BYTES)
        turn_id = re.escape(str(dig(reported, "turnId"))).encode(errors="replace")
        delays = re.findall(rb"retrying sampling request \(\d+/\d+ in (\d{1,9})[\d.]*s\)\.\.\. turn_id=" + turn_id, log)
        due_at = turn.signalled_at + timedelta(seconds=max(map(int, delays), default=0))
        retry = Retry(error=str(dig(reported, "additionalDetails")), failed_at=turn.signalled_at, due_at=due_at)
        return retry if due_at > timezone.now() else None

    def usage_windows(self, so_far: TurnSoFar) -> list[Window]:
        return windows_in_session(so_far)

    def failure_in(self, turn: Turn) -> Failure | None:
        if any(dig(signal, "codex", "threadStatus", "type") == "systemError" for signal in turn.signals):
            # The error is appended to whatever the model had said.
            return provider_failure(turn.last_words.strip().rsplit("\n\n", 1)[-1], timezone.now())
        return super().failure_in(turn)
