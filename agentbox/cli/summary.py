"""The `agentbox summary` command, which tells what happened in the last hours."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import typer

from agentbox.cli.options import AsJson, Limit, OfProject, api
from agentbox.cli.output import print_json, print_table, say, spend_rows
from agentbox.client.api import Json
from agentbox.client.finding import find_project

_TITLES = {"stuck": "Got stuck", "finished": "Finished", "merged": "Merged", "failed_over": "Failed over"}
_DETAIL_CHARACTERS = 120


def summary(
    since: Annotated[str, typer.Option(help="A span such as 12h or 7d, or a local date or time.")] = "24h",
    project: OfProject = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """Say what got stuck, finished, was merged and failed over, and what it cost."""
    project_id = project and find_project(api, project)["id"]
    found = api.get("summary/", since=_with_local_zone(since), project=project_id, limit=min(limit, 200))
    if as_json:
        return print_json(found)
    say(f"Since {datetime.fromisoformat(found['since']).astimezone():%a %-d %b %Y, %H:%M %Z}", bold=True)
    if not any(found["counts"].values()):
        say("Nothing got stuck, finished, was merged or failed over.")
    for kind, title in _TITLES.items():
        if count := found["counts"][kind]:
            say(f"\n{title}: {count}{f', the latest {len(found[kind])}' * (count > len(found[kind]))}", bold=True)
            print_table(_row(kind, each) for each in found[kind])
    if older := found["stuck_before"]:
        say(f"\nWaiting for you since before then: {older}. See `agentbox work list --needs-you`.")
    if rows := spend_rows(found["usage"]):
        say("\nUsage", bold=True)
        dropped = found["usage"]["never_merged"]
        lost = ("never merged", f"{dropped['cost_text']}, {dropped['tokens_text']} tokens")
        print_table([*rows, lost] if dropped["attempts"] else rows)
    return None


def _with_local_zone(typed: str) -> str:
    """Add this machine's time zone, since the server's may differ. Other text is left for the server to validate."""
    with suppress(ValueError, OverflowError, OSError):
        if re.match(r"\d{4}-", typed):
            return datetime.fromisoformat(typed).astimezone().isoformat()
    return typed


def _row(kind: str, each: Json) -> tuple[str, ...]:
    where = (each["work"], each["project_name"], each["title"])
    if kind == "failed_over":
        return (*where, each["detail"][:_DETAIL_CHARACTERS])
    cost = each["usage"]["cost_text"] if each["usage"]["attempts"] else "-"
    return (*where, cost) if kind == "merged" else (*where, cost, each["standing"])
