"""Makes a Work's worktree ready: checkout, submodules, copied files and the setup command."""

from contextlib import suppress
from pathlib import Path

from runs.failures import Failure
from runs.jobs.early_exit import fail
from runs.lifecycle.claims import Claim
from runs.lifecycle.failover import resources_wait
from runs.lifecycle.next_job import conclude_job
from runs.worktrees import checkpoints
from runs.worktrees.commands.diagnosis import describe_failure, diagnose_output
from runs.worktrees.setup import set_up_worktree, setup_problem, tear_down
from runs.worktrees.targets import follow_dependencies, refresh_target
from runs.worktrees.workspace import Workspace
from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.errors import EnvironmentFault
from works.evidence import artifacts
from works.evidence.allowed_paths import has_lock_file
from works.models import Decision, Work
from works.planning.comparisons import take_shared_plan
from works.planning.dependencies import dependency_wait
from works.transitions import Wait, follow
from works.vocabulary import FailureClass, Outcome, Phase, Reason


def run(claim: Claim) -> None:
    workspace = Workspace(claim, git_stoppable=True)
    work, worktree = workspace.work, workspace.worktree
    workspace.require_sandbox()
    with claim.on_work() as current:
        ledger.change(current, "preparing", claim.actor, cleanup="", cleanup_detail="")
    if not work.base_sha:
        _pin_base(workspace)
    if not worktree.exists():
        checkpoints.adopt_outside_changes(workspace)
        with workspace.tree_lock():
            checkpoints.Generated.path(workspace).unlink(missing_ok=True)
        worktree.create()
    elif checkpoints.Generated.path(workspace).exists():
        checkpoints.adopt_outside_changes(workspace)
        # A failure is expected after a failed setup, and shows in the teardown's log.
        with suppress(EnvironmentFault):
            tear_down(workspace)
    worktree.verify()

    log = workspace.folder.artifacts / f"setup-{claim.job.id}.log"
    # Conflict markers in a manifest or a lock file would fail setup before anyone could resolve them.
    result = set_up_worktree(workspace, trusted=work.base_sha, log=log, set_up=not work.conflicts)

    stored = artifacts.describe_file(work, artifacts.Kind.SETUP_LOG, log)
    problem, passed = setup_problem(workspace, result, log), result.status == "passed"
    if passed and work.setup_is_stale and work.phase == Phase.CHECKS and has_lock_file(work.changed_paths):
        checkpoints.commit_lock_files(workspace)
    by_the_work = result.status == "failed" and _work_broke_setup(workspace, log)
    with claim.on_work() as current:
        artifact = artifacts.index(current, stored, claim.actor)
        ledger.change(current, "prepared", claim.actor, prepared=passed or by_the_work)
        ledger.change(current, "set_up", claim.actor, setup_is_stale=current.setup_is_stale and not passed)
        claim.finish(result.job_status, reason=problem, result={"log": artifact.id})
        take_shared_plan(current, claim.actor)
        if current.phase == Phase.TASKS and not dependency_wait(current):
            follow(current, Outcome.IMPLEMENTED, claim.actor)
        wait = Wait(Reason.ENVIRONMENT, problem) if problem else None
        wait = resources_wait(problem) if result.status == "over_limit" else wait
        conclude_job(current, claim.actor, _send_back(current, log, claim.actor) if by_the_work else wait)


def _work_broke_setup(workspace: Workspace, log: Path) -> bool:
    """Whether the Work's lock file change broke setup. The Executor gets one try per change, then a person does."""
    work, diagnosis = workspace.work, diagnose_output(workspace.project.setup_command, log)
    if not work.setup_is_stale or diagnosis:
        return False
    told = work.decisions.filter(data__has_key="setup_failed_at").order_by("number").last()
    since = told.data["setup_failed_at"] if told and work.phase == Phase.CHECKS else work.base_sha
    return has_lock_file(checkpoints.changed_paths(workspace, since, work.head_sha))


def _send_back(work: Work, log: Path, actor: Actor) -> Wait | None:
    if work.phase != Phase.CHECKS:
        return None
    output = describe_failure(work.project.setup_command, log)
    text = f"The Project's setup fails since a lock file was changed.\n\n{output}"
    decide(
        work,
        Decision.Kind.SENT_BACK,
        text,
        actor,
        failure_class=FailureClass.IMPLEMENTATION,
        setup_failed_at=work.head_sha,
    )
    return follow(work, Outcome.FAILED, actor)


def recover(claim: Claim, failure: Failure) -> None:
    workspace = Workspace(claim)
    workspace.wait_until_unlocked()
    began_setup = (workspace.folder.artifacts / f"setup-{claim.job.id}.log").exists()
    if began_setup and workspace.worktree.exists():
        # Otherwise the retry would mistake the files that this setup left for a person's edits.
        checkpoints.record_setup_files(workspace)
    fail(claim, failure)


def _pin_base(workspace: Workspace) -> None:
    work, actor = workspace.work, workspace.claim.actor
    if work.base == work.target_branch:
        refresh_target(work)
        follow_dependencies(workspace)
    repository = workspace.project.repository
    sha = work.target_tip() if work.base == work.target_branch else repository.resolve_base(work.base)
    if sha is None:
        raise EnvironmentFault(
            f"The base {work.base} no longer exists in {workspace.project.path}. Restore it, then retry."
        )
    with workspace.claim.on_work() as current:
        if comparison := current.comparison:
            sha = comparison.base_sha or sha
            ledger.change(comparison, "based", actor, base_sha=sha)
        ledger.change(current, "based", actor, base_sha=sha, head_sha=sha)
        if gaps := workspace.project.accepted_gaps:
            text = f"A person accepted going without {', '.join(gaps)}, for this Project."
            decide(current, Decision.Kind.ACCEPTED_GAP, text, actor, capabilities=gaps)
    work.refresh_from_db()
