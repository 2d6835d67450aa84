"""Runs the Project's format command on the Executor's changes before they are committed."""

from runs.worktrees import checkpoints
from runs.worktrees.commands.diagnosis import describe_failure
from runs.worktrees.commands.run_command import run_logged
from runs.worktrees.workspace import Workspace
from works.errors import AgentBoxError
from works.git.worktrees.checkpoint import Edit
from works.models.base import new_id


def format_changes(workspace: Workspace) -> str:
    """Format the changed files. A failure is returned as a note, and never keeps the files from being saved."""
    command, claim = workspace.project.format_command, workspace.claim
    if not command or claim.inherited or claim.interruption():
        return ""
    # A backup of the unformatted files. It is deleted below, unless this worker dies or hits an error first.
    ref = f"refs/agentbox/{workspace.work.id}/unformatted-{new_id()}"
    with checkpoints.take_snapshot(workspace) as state:
        if not (before := state.changed):
            return ""
        kept = state.keep(ref, "Keep the files from before the format command\n")
    try:
        result, log = run_logged(workspace, command, "format")
        note = f"The format command failed. {result.how}\n{describe_failure(command, log)}"
        _undo_unwanted_edits(workspace, before, kept, was_cut_short=result.exit_code not in range(128))
    except (AgentBoxError, OSError) as error:
        return f"The format command did not go through. The files from before it are in {ref}. {error}"
    workspace.project.repository.delete_ref(ref)
    return "" if result.status in ("passed", "cancelled") else note


def _undo_unwanted_edits(workspace: Workspace, before: dict[str, Edit], kept: str, *, was_cut_short: bool) -> None:
    """Undo the formatter's edits to files that the Executor had not changed, or all its edits if it was killed."""
    generated = checkpoints.Generated.load(workspace)
    with checkpoints.take_snapshot(workspace) as state:
        others = {path: edit for path, edit in state.changed.items() if path not in before}
        used = {path: edit for path, edit in others.items() if path in generated.files}
        damaged = [path for path, edit in before.items() if was_cut_short and state.changed.get(path) != edit]
        state.restore_paths([*others.keys() - used.keys(), *damaged], kept)
    checkpoints.Generated(generated.files | used, generated.submodules).save(workspace)
