"""Makes a Work's worktree ready: checkout, submodules, copied files and the setup command."""

import shutil
from pathlib import Path

from runs import saving
from runs.claims import Claim
from runs.failures import Failure
from runs.jobs.ending import fail
from runs.models import Job
from runs.progress import conclude
from runs.shell import ShellResult, run_shell
from runs.workspace import Workspace
from works import artifacts, files, ledger
from works.decisions import decide
from works.errors import EnvironmentFault
from works.git.discovery import untracked_files
from works.git.submodules import check_out_submodules
from works.models import Decision
from works.transitions import Wait
from works.vocabulary import Reason


def run(claim: Claim) -> None:
    workspace = Workspace(claim, git_yields=True)
    work, project, worktree = workspace.work, workspace.project, workspace.worktree
    workspace.require_sandbox()
    with claim.on_work() as current:
        ledger.change(current, "preparing", claim.actor, cleanup="", cleanup_detail="")
    if not work.base_sha:
        _fix_base(workspace)
    if not worktree.exists():
        saving.adopt_outside_changes(workspace)
        with workspace.tree_lock():
            saving.Generated.path(work).unlink(missing_ok=True)
        worktree.create()
    elif saving.Generated.path(work).exists():
        saving.adopt_outside_changes(workspace)
    worktree.verify()
    check_out_submodules(worktree, base=work.base_sha, head=work.head_sha, checkout=Path(project.path))

    log = workspace.folder.artifacts / f"setup-{claim.job.id}.log"
    log.write_text(
        f"Checked out {work.head_sha} on {work.branch}.\n" + _copy_files(workspace), errors="backslashreplace"
    )
    result = ShellResult("passed")
    if project.setup_command:
        result = run_shell(workspace, project.setup_command, log=log, timeout_s=project.setup_timeout_s)
    saving.record_setup_files(workspace)

    stored = artifacts.describe_file(work, artifacts.Kind.SETUP_LOG, log)
    problem = _problem(result, log)
    with claim.on_work() as current:
        artifact = artifacts.index(current, stored, claim.actor)
        ledger.change(current, "prepared", claim.actor, prepared=result.status == "passed")
        status = {"passed": Job.Status.SUCCEEDED, "cancelled": Job.Status.CANCELLED}.get(
            result.status, Job.Status.FAILED
        )
        claim.finish(status, reason=problem, result={"log": artifact.id})
        conclude(current, claim.actor, Wait(Reason.ENVIRONMENT, problem) if problem else None)


def recover(claim: Claim, failure: Failure) -> None:
    workspace = Workspace(claim)
    workspace.await_vacancy()
    began_setup = (workspace.folder.artifacts / f"setup-{claim.job.id}.log").exists()
    if began_setup and workspace.worktree.exists():
        # Or the next try would take what this one left for a person's edits.
        saving.record_setup_files(workspace)
    fail(claim, failure)


def _fix_base(workspace: Workspace) -> None:
    work, actor = workspace.work, workspace.claim.actor
    sha = workspace.project.repository.resolve_base(work.base)
    if sha is None:
        raise EnvironmentFault(
            f"The base {work.base} no longer exists in {workspace.project.path}. Restore it, then retry."
        )
    with workspace.claim.on_work() as current:
        ledger.change(current, "based", actor, base_sha=sha, head_sha=sha)
        if gaps := workspace.project.accepted_gaps:
            text = f"A person accepted going without {', '.join(gaps)}, for this Project."
            decide(current, Decision.Kind.ACCEPTED_GAP, text, actor, capabilities=gaps)
    work.refresh_from_db()


def _copy_files(workspace: Workspace) -> str:
    """Returns lines for the log."""
    work, project = workspace.work, workspace.project
    if not project.copy_files:
        return ""
    checkout = Path(project.path)
    paths = [
        path
        for path in untracked_files(checkout, project.copy_files)
        if (checkout / path).is_file() and project.repository.read_file(work.head_sha, path) is None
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


def _problem(result: ShellResult, log: Path) -> str:
    if result.status in ("passed", "cancelled"):
        return ""
    how = result.detail or f"It exited with status {result.exit_code}."
    return (
        f"The Project's setup command failed. {how} Correct it, then retry. Its log ends:\n"
        f"{files.tail(log, 2000).strip()}"
    )
