"""Prompts at the terminal for an agent's approval requests."""

import math
import os
import select
import sys
import termios
import time

import typer

from agentbox.cli.options import api
from agentbox.cli.output import say
from agentbox.client.api import Json, Refused, route
from agentbox.client.waiting import patiently
from agentbox.text import unmistakable

_MEANINGS: dict[str, Json] = {
    "yes": {"decision": "allow"},
    "always": {"decision": "allow", "remember": True},
    "no": {"decision": "deny"},
}
_ANSWERS = _MEANINGS | {word[0]: meaning for word, meaning in _MEANINGS.items()}


def show_request(approval: Json) -> None:
    """Print a request, spelling out each invisible character that could disguise its command."""
    typer.secho(f"The agent asks: {unmistakable(approval['title'])}", err=True, fg="yellow", bold=True)
    if approval["detail"] not in (None, approval["title"]):
        typer.echo(unmistakable(approval["detail"]), err=True)


class ApprovalPrompter:
    def __init__(self, work_id: str, timeout: float | None) -> None:
        self._work_id = work_id
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._shown: set[str] = set()
        self._can_ask = sys.stdin.isatty()

    def ask(self) -> None:
        pending = patiently(lambda: list(api.each("approvals/", work=self._work_id, status="pending")))
        for approval in (each for each in reversed(pending) if each["id"] not in self._shown):
            self._shown.add(approval["id"])
            show_request(approval)
            if self._can_ask and (answer := self._read_answer(approval)):
                try:
                    api.post(route("approvals", approval["id"], "answer"), **answer)
                except Refused as error:
                    say(error.detail, err=True, fg="red")
            elif not self._can_ask:
                say(f"Answer in the browser, or with: agentbox work approve {approval['id']}", err=True)

    def _read_answer(self, approval: Json) -> Json | None:
        """Read the user's answer. None on timeout, at the end of input, or if it was answered elsewhere."""
        always = f", [a]lways {unmistakable(', '.join(approval['patterns']))}" if approval["patterns"] else ""
        # What was typed before the request was shown must not count as the answer.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        while True:
            typer.echo(f"Allow it? [y]es{always}, or [n]o and why: ", err=True, nl=False)
            while not select.select([sys.stdin], [], [], 1)[0]:
                if time.monotonic() > self._deadline:
                    return None
                if patiently(lambda: api.get(route("approvals", approval["id"])))["status"] != "pending":
                    say("\nIt is no longer open.", err=True)
                    return None
            if not (line := os.read(sys.stdin.fileno(), 4096).decode(errors="replace")):
                self._can_ask = False
                return None
            word, _, note = line.strip().partition(" ")
            if (answer := _ANSWERS.get(word.lower().rstrip(","))) and (always or "remember" not in answer):
                return answer | {"note": note}
