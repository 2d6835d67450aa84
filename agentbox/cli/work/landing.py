"""merge, pr and cleanup."""

from typing import Annotated

import typer

from agentbox.cli.options import AsJson, Timeout, Wait, WorkId, api
from agentbox.cli.output import finish_job, print_json, say
from agentbox.cli.work.standing import conclude, steer
from agentbox.client.api import route

app = typer.Typer()

Commit = Annotated[str | None, typer.Option("--head", metavar="SHA", help="Only if this still is its head.")]


@app.command()
def merge(
    work: WorkId, head: Commit = None, wait: Wait = False, timeout: Timeout = None, as_json: AsJson = False
) -> None:
    """Authorise merging a completed Work into its target branch."""
    conclude(steer(work, "integrate", head_sha=head), as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def pr(
    work: WorkId,
    head: Commit = None,
    draft: Annotated[bool, typer.Option("--draft", help="Open it as a draft.")] = False,
    as_json: AsJson = False,
) -> None:
    """Push a completed Work's branch, open or update its pull request, and print the address."""
    answer = steer(work, "pull-request", head_sha=head, draft=draft)
    job = finish_job(answer["job"], as_json=False)
    if as_json:
        print_json(api.get(route("works", answer["id"])))
    else:
        say(job["result"]["url"])


@app.command()
def cleanup(
    work: WorkId,
    save: Annotated[bool, typer.Option("--save", help="First commit what no commit holds.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove its worktree, if that loses nothing."""
    answer = steer(work, "cleanup", save=save)
    if answer["job"]:
        finish_job(answer["job"], as_json=False)
    cleaned = api.get(route("works", answer["id"]))
    if as_json:
        print_json(cleaned)
    else:
        say(cleaned["cleanup_detail"] or "It has no worktree.")
