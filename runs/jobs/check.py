"""Runs a Work's checks, each on exactly the head commit."""

from pathlib import Path

from django.utils import timezone

from runs import saving
from runs.claims import Claim
from runs.failures import Failure
from runs.jobs.ending import fail, step_aside
from runs.models import Job
from runs.progress import conclude
from runs.shell import ShellResult, command_environment, run_shell
from runs.workspace import Workspace
from works import artifacts, ledger
from works.checks import Check, declared_checks
from works.environment import digest_of
from works.models import CheckRun
from works.transitions import follow_checks


def run(claim: Claim) -> None:
    workspace = Workspace(claim)
    if not saving.is_ready(workspace):
        return step_aside(claim)
    saving.require_unedited_submodules(workspace, workspace.work.head_sha)
    failed = []
    for check in declared_checks(workspace.work):
        result = ShellResult("cancelled") if claim.interruption() else _run_check(workspace, check)
        if result.status == "cancelled":
            return step_aside(claim)
        if result.status != "passed":
            failed.append(check.name)
    with claim.on_work() as work:
        claim.finish(Job.Status.SUCCEEDED, result={"revision": work.head_sha, "failed": failed})
        ledger.change(work, "checked", claim.actor, interruptions=0)
        conclude(work, claim.actor, follow_checks(work, failed, claim.actor))
    return None


def recover(claim: Claim, failure: Failure) -> None:
    workspace = Workspace(claim)
    workspace.await_vacancy()
    for check_run in workspace.work.check_runs.filter(status=CheckRun.Status.RUNNING):
        _end(workspace, check_run, ShellResult("cancelled", detail=failure.detail))
    fail(claim, failure)


def _log(workspace: Workspace, check_run: CheckRun) -> Path:
    return workspace.folder.artifacts / f"check-{check_run.id}.log"


def _run_check(workspace: Workspace, check: Check) -> ShellResult:
    fingerprint = digest_of([command_environment(workspace).manifest, workspace.provider.describe(), check.network])
    with workspace.claim.on_work() as work:
        check_run = CheckRun(
            work=work, name=check.name, command=check.command, revision=work.head_sha, fingerprint=fingerprint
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
