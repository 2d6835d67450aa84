"""Runs a Work's checks, each on exactly the head commit."""

from runs.checks.against_base import compare_with_base, record_changes
from runs.checks.examine import examine
from runs.checks.failure_origin import excused_among, wait_for_excused, without_known
from runs.checks.proof import prove
from runs.checks.run import cancel_running_checks, new_check_run, run_check
from runs.failures import Failure
from runs.jobs.early_exit import end_interrupted, fail
from runs.lifecycle.claims import Claim, Interrupted
from runs.lifecycle.next_job import conclude_job
from runs.models import Job
from runs.worktrees import checkpoints
from runs.worktrees.scratch import ScratchWorktree
from runs.worktrees.screening import screen, undo_unrecorded_squash
from runs.worktrees.workspace import Workspace
from works import ledger
from works.evidence.checks import due_checks, runs_at_head
from works.models import CheckRun
from works.transitions import follow_checks


def run(claim: Claim) -> None:
    workspace = Workspace(claim)
    if not checkpoints.is_ready(workspace):
        return end_interrupted(claim)
    checkpoints.require_unedited_submodules(workspace, workspace.work.head_sha)
    screen(workspace)
    try:
        failed = _run_checks(workspace)
        compared = compare_with_base(workspace)
        record_changes(workspace, compared.values())
        failed = without_known(workspace, failed, compared)
        excused = excused_among(workspace, failed, compared)
        if len(excused) == len(failed):
            examine(workspace)
            prove(workspace, compared)
    except Interrupted:
        return end_interrupted(claim)
    with claim.on_work() as work:
        # A person may have waived a check meanwhile.
        failed = [run for run in failed if run.name not in work.waived_checks]
        to_fix = [run.name for run in failed if run not in excused]
        claim.finish(Job.Status.SUCCEEDED, result={"revision": work.head_sha, "failed": [run.name for run in failed]})
        ledger.change(work, "checked", claim.actor, interruptions=0)
        if failed and not to_fix:
            return conclude_job(work, claim.actor, wait_for_excused(failed, work.base_sha))
        return conclude_job(work, claim.actor, follow_checks(work, to_fix, claim.actor))


def _run_checks(workspace: Workspace) -> list[CheckRun]:
    """Run the due checks and return the failed runs. If only one was requested, the others keep their results."""
    only = workspace.claim.job.arguments.get("only")
    decided = (*CheckRun.GREEN, *CheckRun.RED)
    kept = {name: run for name, run in runs_at_head(workspace.work).items() if run.status in decided} if only else {}
    failed = []
    for check in due_checks(workspace.work):
        if workspace.claim.interruption():
            raise Interrupted
        run = kept.get(check.name) if check.name != only else None
        run = run or run_check(workspace, check, new_check_run(workspace, check))
        if run.status == CheckRun.Status.CANCELLED:
            raise Interrupted
        failed += [run] if run.status in CheckRun.RED else []
    return failed


def recover(claim: Claim, failure: Failure) -> None:
    workspace = Workspace(claim)
    workspace.wait_until_unlocked()
    undo_unrecorded_squash(workspace)
    ScratchWorktree(claim, workspace.work).discard()
    cancel_running_checks(workspace, failure.detail)
    fail(claim, failure)
