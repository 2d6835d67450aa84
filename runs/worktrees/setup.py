"""Sets up a worktree (submodules, copied files, setup command), and runs its teardown command."""

import shutil
from pathlib import Path

from runs.sandbox.versions import copy_version_files
from runs.worktrees import caches, checkpoints
from runs.worktrees.base import JobWorktree
from runs.worktrees.commands.diagnosis import describe_failure, diagnose_output
from runs.worktrees.commands.run_command import ShellResult, run_logged, run_shell
from works.errors import EnvironmentFault
from works.git.discovery import untracked_files
from works.git.user_settings import copy_user_settings
from works.git.worktrees.submodules import check_out_submodules
from works.system import files
from works.vocabulary import Grant


def set_up_worktree(job_tree: JobWorktree, *, trusted: str, log: Path, set_up: bool = True) -> ShellResult:
    """Set up the worktree. Submodule sources are read from `trusted`, a commit that no agent has changed."""
    project = job_tree.project
    check_out_submodules(job_tree.worktree, base=trusted, head=job_tree.head, checkout=Path(project.path))
    log.write_text(f"Checked out {job_tree.head}.\n{_copy_files(job_tree)}", errors="backslashreplace")
    caches.connect(job_tree.caches, job_tree.folder.home)
    copy_user_settings(project.repository, job_tree.folder.home, with_proxy=not job_tree.provider.limits_network)
    copy_version_files(Path(project.path), job_tree.folder.tree, job_tree.folder.home)
    result = ShellResult("passed")
    if project.setup_command and set_up:
        result = run_shell(job_tree, project.setup_command, log=log, timeout_s=project.setup_timeout_s)
    checkpoints.record_setup_files(job_tree)
    return result


def files_to_copy(job_tree: JobWorktree) -> list[str]:
    project, checkout = job_tree.project, Path(job_tree.project.path)
    if Grant.COPIED_FILES in job_tree.withheld:
        return []
    return [
        path
        for path in (untracked_files(checkout, project.copy_files) if project.copy_files else [])
        if (checkout / path).is_file() and project.repository.read_file(job_tree.head, path) is None
    ]


def _copy_files(job_tree: JobWorktree) -> str:
    """Copy the Project's `copy_files` from the user's checkout, and return lines for the setup log."""
    project, checkout, paths = job_tree.project, Path(job_tree.project.path), files_to_copy(job_tree)
    if not project.copy_files:
        return ""
    if Grant.COPIED_FILES in job_tree.withheld:
        return f"The Schedule does not grant copied files, so there is no {', '.join(project.copy_files)}.\n"
    # Recorded first, so that no crash leaves a copy that a checkpoint would commit.
    job_tree.note_copied(paths)
    for path in paths:
        shutil.copymode(checkout / path, files.write_inside(job_tree.folder.tree, path, (checkout / path).read_bytes()))
    return (
        "".join(f"Copied {path}\n" for path in paths)
        or f"No untracked file in {checkout} matches {', '.join(project.copy_files)}.\n"
    )


def setup_problem(job_tree: JobWorktree, result: ShellResult, log: Path) -> str:
    if result.status in ("passed", "cancelled"):
        return ""
    if result.status == "over_limit":
        return f"The Project's setup command was stopped. {result.how}"
    command = job_tree.project.setup_command
    fix = diagnosis.fix if (diagnosis := diagnose_output(command, log)) else "Correct it."
    return f"The Project's setup command failed. {result.how} {fix} Then retry.\n{describe_failure(command, log)}"


def tear_down(job_tree: JobWorktree) -> None:
    """Undo what setup did outside the worktree. Raises if that fails."""
    command = job_tree.project.teardown_command
    if not command or not job_tree.worktree.exists() or not checkpoints.Generated.path(job_tree).exists():
        return
    result, log = run_logged(job_tree, command, "teardown", ignore_stop=True)
    if result.status != "passed":
        raise EnvironmentFault(
            f"The Project's teardown command failed. {result.how} Correct it, then clean up again.\n"
            f"{describe_failure(command, log)}"
        )
