"""Prints records, escaping control characters so that no user's or agent's text can control the terminal."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import typer

from agentbox.cli.options import api
from agentbox.client.api import PAGE, Json, route
from agentbox.client.waiting import await_job
from agentbox.text import legible, unmistakable

_COLOURS = {
    "green": "completed merged passed succeeded released ready approved allowed done ok met",
    "yellow": "waiting blocked pending conflict paused needs_fix needs_replan stopped",
    "red": "failed checks_failed timed_out denied interrupted",
    "blue": "running checking",
}


def say(text: str = "", *, err: bool = False, nl: bool = True, **style: Any) -> None:
    """Print escaped text. `err` sends it to standard error, so that a script's output stays clean."""
    typer.secho(legible(text), err=err, nl=nl, **style)


def confirm(question: str) -> None:
    """Ask for confirmation, unless standard input is not a terminal."""
    if sys.stdin.isatty():
        typer.confirm(question, abort=True, err=True)


def colour_of(status: str) -> str | None:
    return next((colour for colour, words in _COLOURS.items() if status.split(" ")[0] in words.split()), None)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_result(record: Json, text: str, as_json: bool, *, err: bool = False) -> None:
    if as_json:
        print_json(record)
    else:
        say(text, err=err)


def _cell(value: Any) -> str:
    return " ".join(unmistakable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split())


def print_table(rows: Iterable[Iterable[Any]], header: Iterable[str] = ()) -> None:
    cells = [[_cell("" if value is None else value) for value in row] for row in rows]
    titles = [[title.upper() for title in header]] if header else []
    widths = [max(map(len, column)) for column in zip(*titles, *cells, strict=True)]
    for row in (*titles, *cells):
        padded = [*(text.ljust(width) for text, width in zip(row[:-1], widths, strict=False)), row[-1]]
        typer.echo("  ".join(typer.style(text, fg=colour_of(text), dim=row in titles) for text in padded))


def print_list(
    path: str, columns: str, as_json: bool, *, limit: int = PAGE, extend: Callable[[Json], Json] = dict, **query: Any
) -> None:
    """Print the records of an API list as a table or as JSON. `extend` adds computed columns."""
    found = list(islice(api.each(path, limit=min(limit, PAGE), **query), limit))
    if as_json:
        print_json(found)
    elif found:
        print_table(([row[name] for name in columns.split()] for row in map(extend, found)), columns.split())
    else:
        say("There are none.", err=True)


def print_record(record: Mapping[str, Any], as_json: bool, *, only: str = "") -> None:
    if as_json:
        return print_json(record)
    names = only.split() or record
    return print_table((name, record[name]) for name in names if record[name] not in (None, [], {}))


def spend_rows(spend: Json) -> list[tuple[str, ...]]:
    rows = {
        "cost": spend["cost_text"],
        "tokens": spend["tokens_text"],
        "agent minutes": f"{spend['agent_minutes']:,.1f}",
    }
    return list(rows.items()) if spend["attempts"] else []


def print_conditions(conditions: list[Json]) -> None:
    print_table(("ok" if each["ok"] else "failed", each["name"], each["detail"]) for each in conditions)


def finish_job(job_id: str, as_json: bool = False) -> Json:
    """Wait for a Job, print its log and return it. Exit with 1 unless it succeeded."""
    job = await_job(api, job_id)
    log = (job["result"] or {}).get("log")
    if as_json:
        print_json(job)
    elif log:
        say(api.send("GET", route("artifacts", log, "content")).decode(errors="replace"), nl=False)
    if job["status"] != "succeeded":
        reason = job["reason"] or f"It was {job['status']}."
        say(reason.partition("\n")[0] if log else reason, err=True, fg="red")
        raise typer.Exit(1)
    return job
