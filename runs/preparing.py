"""Furnishes a fresh worktree: submodules, copied files and the setup command."""

import shutil
from pathlib import Path

from runs import saving
from runs.shell import ShellResult, run_shell
from runs.workspace import Workspace
from works import files, ledger
from works.git.discovery import untracked_files
from works.git.submodules import check_out_submodules


def furnish(workspace: Workspace, *, trusted: str, log: Path) -> ShellResult:
    """`trusted` is a commit that no agent has changed, which says where the submodules come from."""
    project = workspace.project
    check_out_submodules(workspace.worktree, base=trusted, head=workspace.head, checkout=Path(project.path))
    log.write_text(f"Checked out {workspace.head}.\n{_copy_files(workspace)}", errors="backslashreplace")
    result = ShellResult("passed")
    if project.setup_command:
        result = run_shell(workspace, project.setup_command, log=log, timeout_s=project.setup_timeout_s)
    saving.record_setup_files(workspace)
    return result


def _copy_files(workspace: Workspace) -> str:
    """Returns lines for the log."""
    work, project = workspace.work, workspace.project
    if not project.copy_files:
        return ""
    checkout = Path(project.path)
    paths = [
        path
        for path in untracked_files(checkout, project.copy_files)
        if (checkout / path).is_file() and project.repository.read_file(workspace.head, path) is None
    ]
    # Recorded first, so that no crash leaves a copy that a checkpoint would commit.
    with workspace.claim.on_work() as current:
        ledger.change(
            current, "files_copied", workspace.claim.actor, copied_files=sorted({*current.copied_files, *paths})
        )
    work.refresh_from_db()
    for path in paths:
        shutil.copymode(
            checkout / path, files.write_inside(workspace.folder.tree, path, (checkout / path).read_bytes())
        )
    return (
        "".join(f"Copied {path}\n" for path in paths)
        or f"No untracked file in {checkout} matches {', '.join(project.copy_files)}.\n"
    )


def setup_problem(result: ShellResult, log: Path) -> str:
    if result.status in ("passed", "cancelled"):
        return ""
    how = result.detail or f"It exited with status {result.exit_code}."
    return (
        f"The Project's setup command failed. {how} Correct it, then retry. Its log ends:\n"
        f"{files.tail(log, 2000).strip()}"
    )
