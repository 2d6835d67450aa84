"""Prints a Work's Attempts, checks and Decisions in the order that they happened, each once."""

import json
from typing import Any

import typer

from agentbox.cli.options import api
from agentbox.cli.output import colour_of, say
from agentbox.client.api import Json, route


def print_line(kind: str, record: Json) -> None:
    typer.echo(json.dumps({"type": kind, **record}))


def _lacks_arguments(call: Json) -> bool:
    """An agent can announce a tool call under a title such as "Terminal" while its model still writes the arguments."""
    has_arguments = call.get("command") or call["paths"] or call["detail"] != call["title"]
    return call["status"] == "pending" and not has_arguments


class Timeline:
    def __init__(self, work_id: str, *, as_json: bool) -> None:
        self._work_id = work_id
        self._as_json = as_json
        self._shown: set[str] = set()
        # The Attempt whose events are being printed, and the last printed sequence number.
        self._attempt, self._seq = "", 0
        self._tool_calls: dict[str, str] = {}
        # The event type whose text left the current line unfinished, if any.
        self._open_line = ""

    def catch_up(self) -> None:
        entries = [
            (record["created_at"], kind, record)
            for kind in ("attempt", "check", "decision")
            for record in api.each(route("works", self._work_id, f"{kind}s"))
            if record["id"] not in self._shown or record["id"] == self._attempt
        ]
        for _, kind, record in sorted(entries, key=lambda entry: entry[0]):
            is_running = record.get("status") == "running"
            if record["id"] not in self._shown and not (kind == "check" and is_running):
                self._shown.add(record["id"])
                self._announce(kind, record)
            self.stream()
            if is_running:
                return
            self._attempt = ""

    def stream(self) -> None:
        for event in api.each(route("attempts", self._attempt, "events"), after=self._seq) if self._attempt else ():
            self._seq = event["seq"]
            if self._as_json:
                print_line(event["type"], event | {"attempt": self._attempt})
            else:
                self._print(event)

    def end_line(self) -> None:
        if self._open_line:
            say()
        self._open_line = ""

    def _announce(self, kind: str, record: Json) -> None:
        if kind == "attempt":
            self._attempt, self._seq, self._tool_calls = record["id"], 0, {}
        if self._as_json:
            print_line(kind, record)
        elif kind == "attempt":
            who = f"{record['role'].capitalize()}: {record['profile']}, round {record['round']}"
            answers = f"{record['profile']} answers: {record['question']}"
            self._line(f"\n== {answers if record['question'] else who} (Attempt {record['number']})", bold=True)
            if record.get("events_pruned"):
                self._line("Its events were pruned after the retention time.", dim=True)
        elif kind == "check":
            self._line(f"Check {record['name']}: {record['status']}", fg=colour_of(record["status"]))
        else:
            self._line(f"Decision ({record['kind']}, by {record['actor']}): {record['text']}", fg="magenta")

    def _print(self, event: Json) -> None:
        kind = event["type"]
        if kind in ("message", "thought"):
            if self._open_line != kind:
                self.end_line()
            say(event["text"], nl=False, dim=kind == "thought")
            self._open_line = "" if event["text"].endswith("\n") else kind
        elif kind == "tool_call" and not _lacks_arguments(event):
            before, self._tool_calls[event["id"]] = self._tool_calls.get(event["id"]), event["status"]
            if before is None:
                self._line(f"> {event['title']}", fg="cyan")
            if event["status"] == "failed" != before:
                self._line(f"> Failed: {event['title']}", fg="red")
        elif kind == "approval" and event["status"] != "pending":
            self._line(f"> {event['status'].capitalize()}: {event['title']}", fg=colour_of(event["status"]))
        elif kind == "note":
            self._line(f"Note: {event['text']}", bold=True)
        elif kind == "notice":
            self._line(event["text"], fg="yellow")
        elif kind == "stop" and event["status"] != "finished":
            self._line(
                f"The Attempt ended as {event['status']}. {event['detail']}".strip(), fg=colour_of(event["status"])
            )

    def _line(self, text: str, **style: Any) -> None:
        self.end_line()
        say(text, **style)
