"""The commands for editing a Work's files by hand: shell and save."""

import os
import signal
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from agentbox.cli.options import AsJson, WorkId, api
from agentbox.cli.output import finish_job, say
from agentbox.cli.work.status import conclude, find_work, wait_for_outcome
from agentbox.client.api import Json, route
from agentbox.client.waiting import ending_of
from works.errors import WrongState
from works.system import shell_lock

app = typer.Typer()


def _save(work_id: str) -> Json:
    job = finish_job(api.post(route("works", work_id, "checkpoint"))["job"])["result"]
    say(f"Your edits are saved as {job['revision'][:12]}." if job["changed"] else "You changed nothing.", err=True)
    return api.get(route("works", work_id))


@app.command()
def save(work: WorkId, as_json: AsJson = False) -> None:
    """Commit what you edited in a Work's worktree. A completed Work is then checked again."""
    conclude(_save(find_work(work)["id"]), as_json=as_json)


@app.command()
def shell(
    work: WorkId,
    command: Annotated[str | None, typer.Option("--command", "-c", help="Run this instead of a prompt.")] = None,
    resume: Annotated[bool, typer.Option(help="Afterwards, let a Work that was running go on.")] = True,
) -> None:
    """Pause a Work, open your shell in its worktree, and save your edits when you leave."""
    found = find_work(work)
    if found["merged_sha"] or found["status"] == "cancelled" or found["workflow"] == "explore":
        raise WrongState("This Work takes no edits, since it is merged, cancelled or only explores.")
    if not found["worktree_path"] or not os.path.isdir(found["worktree_path"]):
        raise WrongState("This Work has no worktree on this machine. Start it first, or send it a message.")
    was_active = found["status"] in ("queued", "running") or found["reason"] in ("approval", "dependency_failed")
    path = route("works", found["id"])
    try:
        if was_active:
            say("Pausing the Work.", err=True)
            api.post(f"{path}stop/")
        status = _run_shell(wait_for_outcome(found["id"], None), command)
        # If someone has resumed or merged it meanwhile, that step saves the edits.
        if ending_of(api.get(path)) is not None:
            _save(found["id"])
        if was_active and resume and api.get(path)["status"] == "stopped":
            api.post(f"{path}start/")
    finally:
        conclude(api.get(path), as_json=False)
    raise typer.Exit(status if command else 0)


def _run_shell(work: Json, command: str | None) -> int:
    if not work["worktree_path"] or work["merged_sha"]:
        raise WrongState("This Work was merged meanwhile.")
    tree = Path(work["worktree_path"])
    folder = tree / (api.get(route("projects", work["project"]))["subpath"] or "")
    # A shell's prompt runs Git, which would obey the settings of a repository that an agent has put there.
    between = (each for each in (folder, *folder.parents) if tree in each.parents)
    if folder.resolve() != folder or not folder.is_dir() or any(os.path.lexists(each / ".git") for each in between):
        folder = tree
    argv = [os.environ.get("SHELL") or "/bin/sh", *(["-c", command] if command else [])]
    with shell_lock.held(tree):
        say(f"This is your own shell, outside the sandbox, among files that an agent wrote:\n  {folder}", err=True)
        # Ctrl-C is for the shell. A handler, unlike SIG_IGN, is not inherited.
        before = signal.signal(signal.SIGINT, lambda *_: None)
        status = subprocess.call(argv, cwd=folder, env=os.environ | {"AGENTBOX_WORK_ID": work["id"]})
        signal.signal(signal.SIGINT, before)
    return status
