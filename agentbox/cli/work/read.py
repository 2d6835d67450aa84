"""The commands that read Works: list, show and diff."""

import sys
from pathlib import PurePosixPath
from typing import Annotated

import typer

from agentbox.cli.options import AsJson, Limit, OfProject, WorkId, api
from agentbox.cli.output import print_json, print_list, print_table, say, spend_rows
from agentbox.cli.work.evidence import evidence_sections
from agentbox.cli.work.status import describe, find_work, status_text, task_list
from agentbox.client.api import Json, route
from agentbox.client.finding import find_project

app = typer.Typer()


@app.command("list")
def list_works(
    project: OfProject = None,
    status: Annotated[str | None, typer.Option(help="Such as running, waiting or completed.")] = None,
    needs_you: Annotated[
        bool, typer.Option("--needs-you", help="Only those that wait for you, or whose merge is stuck.")
    ] = False,
    search: Annotated[str | None, typer.Option(help="Words of the objective or the task reference.")] = None,
    limit: Limit = 30,
    as_json: AsJson = False,
) -> None:
    """List Works, newest first."""
    names = {} if as_json else {each["id"]: each["name"] for each in api.each("projects/")}

    def extend(work: Json) -> Json:
        cost = {"cost": work["usage"]["cost_text"] if work["usage"]["attempts"] else "-"}
        return work | {"status": status_text(work), "project": names.get(work["project"])} | cost

    query = {"project": project and find_project(api, project)["id"], "status": status, "q": search}
    print_list(
        "works/",
        "id status project cost title",
        as_json,
        limit=limit,
        extend=extend,
        needs_you=needs_you or None,
        **query,
    )


@app.command()
def show(work: WorkId, as_json: AsJson = False) -> None:
    """Show a Work: its task, its agents, its evidence and what it needs."""
    found = api.get(route("works", find_work(work)["id"]))
    if as_json:
        return print_json(found)
    state = api.get(route("works", found["id"], "state"))
    children = list(api.each("works/", parent=found["id"])) if found["tasks"] else []
    places = {
        "page": f"{api.address}/works/{found['id']}/",
        "parent": found["parent"],
        "comparison": found["comparison"],
        "branch": found["branch"],
        "commit": found["head_sha"],
        "worktree": found["worktree_path"],
        "pull request": (found["pull_request"] or {}).get("url"),
    }
    sections: dict[str, list[tuple[str, ...]]] = {
        "Attempts": [_attempt_row(attempt) for attempt in state["attempts"]],
        "Tasks": [(each["id"], status_text(each), each["title"]) for each in reversed(children)],
        "Changes": [(each["status"], each["path"]) for each in state["git"]["changed_files"]],
        **evidence_sections(found, api.get(route("works", found["id"], "evidence"))),
        "Requests": [
            (each["id"], each["title"]) for each in api.each("approvals/", work=found["id"], status="pending")
        ],
        "Usage": spend_rows(found["usage"]),
        "Where": [entry for entry in places.items() if entry[1]],
    }
    say(found["objective"])
    awaits_acceptance = found["next_step"]["code"] == "accept_plan"
    if state["plan"] and awaits_acceptance:
        say("\nPlan", bold=True)
        say(state["plan"].strip())
    if found["tasks"] and awaits_acceptance:
        say("\nProposed tasks", bold=True)
        say(task_list(found))
    for title, rows in sections.items():
        if rows:
            say(f"\n{title}", bold=True)
            print_table(rows)
    say()
    return describe(found, err=False)


def _attempt_row(attempt: Json) -> tuple[str, ...]:
    """The row begins with the Attempt's number, which `rewind` takes."""
    ending = "undone" if attempt["undone"] else attempt["outcome"] or attempt["status"]
    return str(attempt["number"]), attempt["review"] or attempt["role"], attempt["profile"], ending, attempt["summary"]


@app.command()
def diff(
    work: WorkId,
    paths: Annotated[list[str] | None, typer.Argument(help="Files or folders, from the repository's root.")] = None,
    since_authorised: Annotated[
        bool, typer.Option("--since-authorised", help="Only what is new since you had it merged or pushed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print what a Work has changed."""
    path, since = route("works", find_work(work)["id"], "diff"), "authorised" if since_authorised else None
    changes = [
        change
        for change in api.each(path, since=since)
        if any(map(PurePosixPath(change["path"]).is_relative_to, paths or ["."]))
    ]
    for change in changes:
        change["patch"] = "".join(page["patch"] for page in api.pages(path, path=change["path"], since=since))
        if not as_json:
            _print_patch(change.pop("patch"))
    if as_json:
        print_json(changes)


def _print_patch(patch: str) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch.encode())
        return
    for line in patch.removesuffix("\n").split("\n"):
        say(line.removesuffix("\r"), fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
