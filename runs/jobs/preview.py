"""Runs the Project's preview command on a Work's commit, until someone ends it."""

from runs.actions.previews import log_of
from runs.failures import Failure
from runs.jobs.command import give_up
from runs.lifecycle.claims import Claim, Interrupted
from runs.models import Job
from runs.worktrees.commands.diagnosis import diagnose_output
from runs.worktrees.commands.run_command import index_log, run_shell
from runs.worktrees.scratch import ScratchWorktree
from works import ledger
from works.models import Work

__all__ = ["give_up", "recover", "run"]

TIMEOUT_S = 12 * 3600


def _work_and_worktree(claim: Claim) -> tuple[Work, ScratchWorktree]:
    work = Work.objects.select_related("project").get(pk=claim.job.arguments["work"])
    return work, ScratchWorktree(claim, work, claim.job.arguments["revision"], trusted=work.base_sha)


def run(claim: Claim) -> None:
    work, scratch = _work_and_worktree(claim)
    command, log, port = work.project.preview_command, log_of(work, claim.job), scratch.identity[1]
    try:
        with scratch.prepared():
            with claim.transaction():
                ledger.change(Job.objects.get(pk=claim.job.pk), "serving", claim.actor, result={"port": port})
            variables = {"PORT": str(port), "PYTHONUNBUFFERED": "1"}
            result = run_shell(scratch, command, log=log, timeout_s=TIMEOUT_S, serves=port, preview=variables)
    except Interrupted:
        with claim.transaction():
            return claim.finish(Job.Status.CANCELLED)
    stored, diagnosis = index_log(scratch, log), diagnose_output(command, log)
    status = result.job_status
    reason = f"{result.how} {diagnosis.fix if diagnosis else ''}".strip() if status == Job.Status.FAILED else ""
    with claim.transaction():
        return claim.finish(status, reason=reason, result={"port": port, "log": stored})


def recover(claim: Claim, failure: Failure) -> None:
    _, scratch = _work_and_worktree(claim)
    scratch.discard()
    give_up(claim, failure.detail)
