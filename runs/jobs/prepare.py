"""Makes a Work's worktree ready: checkout, submodules, copied files and the setup command."""

from runs import saving
from runs.claims import Claim
from runs.failures import Failure
from runs.jobs.ending import fail
from runs.models import Job
from runs.preparing import furnish, setup_problem
from runs.progress import conclude
from runs.workspace import Workspace
from works import artifacts, ledger
from works.decisions import decide
from works.errors import EnvironmentFault
from works.models import Decision
from works.transitions import Wait
from works.vocabulary import Reason


def run(claim: Claim) -> None:
    workspace = Workspace(claim, git_yields=True)
    work, worktree = workspace.work, workspace.worktree
    workspace.require_sandbox()
    with claim.on_work() as current:
        ledger.change(current, "preparing", claim.actor, cleanup="", cleanup_detail="")
    if not work.base_sha:
        _fix_base(workspace)
    if not worktree.exists():
        saving.adopt_outside_changes(workspace)
        with workspace.tree_lock():
            saving.Generated.path(workspace).unlink(missing_ok=True)
        worktree.create()
    elif saving.Generated.path(workspace).exists():
        saving.adopt_outside_changes(workspace)
    worktree.verify()

    log = workspace.folder.artifacts / f"setup-{claim.job.id}.log"
    # Conflict markers in a manifest or a lock file would fail setup before anyone could resolve them.
    result = furnish(workspace, trusted=work.base_sha, log=log, set_up=not work.conflicts)

    stored = artifacts.describe_file(work, artifacts.Kind.SETUP_LOG, log)
    problem = setup_problem(result, log)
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
