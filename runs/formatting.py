"""Runs the Project's format command on what the Executor has left, before that is committed."""

from runs import saving
from runs.shell import run_logged
from runs.symptoms import account_of_failure
from runs.workspace import Workspace
from works.errors import AgentBoxError


def format_changes(workspace: Workspace) -> str:
    """Returns a note if it failed, which never keeps the files from being saved."""
    command, claim = workspace.project.format_command, workspace.claim
    if not command or claim.inherited or claim.interruption():
        return ""
    with saving.take_snapshot(workspace) as state:
        touched = set(state.changed)
    if not touched:
        return ""
    try:
        result, log = run_logged(workspace, command, "format")
    except (AgentBoxError, OSError) as error:
        return f"The format command did not run. {error}"
    with saving.take_snapshot(workspace) as state:
        # A formatter for the whole repository must not widen the Work.
        state.put_back(set(state.changed) - touched)
    if result.status in ("passed", "cancelled"):
        return ""
    return f"The format command failed. {result.how}\n{account_of_failure(command, log)}"
