"""Runs one check on a worktree's commit, and records the result."""

from pathlib import Path

from django.utils import timezone

from runs import saving
from runs.shell import ShellResult, command_environment, run_shell
from runs.workspace import Workspace
from works import artifacts, ledger
from works.checks import Check
from works.environment import digest_of
from works.models import CheckRun


def _log(workspace: Workspace, check_run: CheckRun) -> Path:
    return workspace.work.folder.artifacts / f"check-{check_run.id}.log"


def run_check(workspace: Workspace, check: Check) -> ShellResult:
    fingerprint = digest_of([command_environment(workspace).manifest, workspace.provider.describe(), check.network])
    with workspace.claim.on_work() as work:
        check_run = CheckRun(
            project=workspace.project,
            work=work,
            job_id=workspace.claim.job.id,
            name=check.name,
            command=check.command,
            revision=workspace.head,
            candidate_of=work.head_sha if workspace.candidate else "",
            fingerprint=fingerprint,
        )
        ledger.create(check_run, workspace.claim.actor, "name", "revision", "status")
    log = _log(workspace, check_run)
    result = run_shell(workspace, check.command, log=log, timeout_s=check.timeout_s, network=check.network != "none")
    _end(workspace, check_run, result)
    return result


def _end(workspace: Workspace, check_run: CheckRun, result: ShellResult) -> None:
    undone = saving.undo_changes(workspace, f"the check {check_run.name}") if workspace.worktree.exists() else ""
    log, actor = _log(workspace, check_run), workspace.claim.actor
    log.touch()
    stored = artifacts.describe_file(workspace.work, artifacts.Kind.CHECK_REPORT, log)
    with workspace.claim.on_work() as work:
        ledger.change(
            check_run,
            "ended",
            actor,
            status=result.status,
            exit_code=result.exit_code,
            detail=f"{result.detail} {undone}".strip(),
            log=artifacts.index(work, stored, actor),
            ended_at=timezone.now(),
        )


def cancel_running_checks(workspace: Workspace, why: str) -> None:
    for check_run in workspace.work.check_runs.filter(status=CheckRun.Status.RUNNING):
        _end(workspace, check_run, ShellResult("cancelled", detail=why))
