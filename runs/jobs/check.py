"""Runs a Work's checks, each on exactly the head commit."""

from runs import saving
from runs.checking import cancel_running_checks, describe_run, run_check
from runs.claims import Claim
from runs.failures import Failure
from runs.jobs.ending import fail, step_aside
from runs.models import Job
from runs.progress import conclude
from runs.workspace import Workspace
from works import ledger
from works.checks import declared_checks
from works.transitions import follow_checks


def run(claim: Claim) -> None:
    workspace = Workspace(claim)
    if not saving.is_ready(workspace):
        return step_aside(claim)
    saving.require_unedited_submodules(workspace, workspace.work.head_sha)
    failed = []
    for check in declared_checks(workspace.work):
        if claim.interruption():
            return step_aside(claim)
        result = run_check(workspace, check, describe_run(workspace, check))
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
    cancel_running_checks(workspace, failure.detail)
    fail(claim, failure)
