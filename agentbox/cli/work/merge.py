"""The commands for a Work's result: merge, pr, sync, preview and cleanup."""

from typing import Annotated, Any

import typer

from agentbox.cli.options import AsJson, Timeout, Wait, WorkId, api
from agentbox.cli.output import confirm, finish_job, print_json, print_result, say
from agentbox.cli.work.status import conclude, find_work, steer
from agentbox.client.api import Json, route
from agentbox.client.waiting import has_ended, until

app = typer.Typer()

PREVIEW_TIMEOUT_S = 600

Commit = Annotated[str | None, typer.Option("--head", metavar="SHA", help="Only if this still is its head.")]


def _deliver(work: str, action: str, question: str, **body: Any) -> Json:
    """Merge or push, after showing the Work's concerns."""
    found = find_work(work)
    if found["concerns"] and found["status"] == "completed":
        for concern in found["concerns"]:
            say(f"{concern['kind']}: {concern['detail']}", err=True, fg="yellow")
        confirm(question)
        # With the version, the request is refused if another concern is raised meanwhile.
        body["version"] = found["version"]
    return api.post(route("works", found["id"], action), **body)


def _after_its_job(answer: Json) -> Json:
    """Wait for the Job that an action started, if any, and return the Work as it is then."""
    if answer["job"]:
        finish_job(answer["job"])
    return api.get(route("works", answer["id"]))


@app.command()
def merge(
    work: WorkId,
    head: Commit = None,
    message: Annotated[str | None, typer.Option("--message", "-m", help="By default, what was built.")] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Authorise merging a completed Work into its target branch. This accepts its concerns."""
    answer = _deliver(work, "integrate", "Merge it anyway?", head_sha=head, message=message)
    conclude(answer, as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def pr(
    work: WorkId,
    head: Commit = None,
    draft: Annotated[bool, typer.Option("--draft", help="Open it as a draft.")] = False,
    as_json: AsJson = False,
) -> None:
    """Push a completed Work's branch, open or update its pull request, and print the address."""
    answer = _deliver(work, "pull-request", "Push it anyway?", head_sha=head, draft=draft)
    job = finish_job(answer["job"])
    if as_json:
        print_json(api.get(route("works", answer["id"])))
    else:
        say(job["result"]["url"])


@app.command()
def sync(work: WorkId, as_json: AsJson = False) -> None:
    """Check now for a merge made elsewhere, and for its pull request's comments and failed checks."""
    conclude(_after_its_job(steer(work, "sync")), as_json=as_json)


@app.command()
def preview(
    work: WorkId, stop: Annotated[bool, typer.Option("--stop", help="Stop it.")] = False, as_json: AsJson = False
) -> None:
    """Run the Project's preview command on a Work's head, and print its address."""
    path = route("works", steer(work, "stop-preview" if stop else "start-preview")["id"], "preview")
    shown = until(api, path, lambda preview: has_ended(preview) or (preview["url"] and not stop), PREVIEW_TIMEOUT_S)
    if as_json:
        print_json(shown)
    elif not stop:
        say(shown["url"] or f"{shown['log']}{shown['detail'] or 'It listens on no port.'}", err=not shown["url"])
    raise typer.Exit(0 if stop or shown["url"] else 1)


@app.command()
def cleanup(
    work: WorkId,
    save: Annotated[bool, typer.Option("--save", help="Commit uncommitted changes first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a Work's worktree, if that loses nothing."""
    cleaned = _after_its_job(steer(work, "cleanup", save=save))
    print_result(cleaned, cleaned["cleanup_detail"] or "It has no worktree.", as_json)
