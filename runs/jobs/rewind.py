"""Carries out a Work's pending rewind. What it drops is kept under a ref first, so each step can be repeated."""

from runs.failures import Failure
from runs.jobs.early_exit import fail
from runs.lifecycle.claims import Claim
from runs.lifecycle.next_job import conclude_job
from runs.models import Job
from runs.worktrees import checkpoints
from runs.worktrees.workspace import Workspace
from works.git.worktrees.checkpoint import LeftOut, snapshot
from works.models.base import new_id
from works.planning.rewinds import Request, destination, next_ref, record_rewind


def run(claim: Claim) -> None:
    workspace = Workspace(claim)
    work, repository = workspace.work, workspace.project.repository
    request, ref = Request(**work.pending_rewind or {}), next_ref(work)
    kept = repository.resolve(ref)
    # Once the ref is set, differences in the tree come from an earlier try, and are no edits to adopt.
    if kept != work.head_sha:
        checkpoints.adopt_outside_changes(workspace)
        repository.set_ref(ref, work.head_sha, expected=kept or "")
    position = destination(work, request)
    _check_out(workspace, position.head_sha)
    changed = checkpoints.changed_paths(workspace, position.base_sha, position.head_sha)
    with claim.on_work() as current:
        record_rewind(current, request, position, changed, claim.actor)
        claim.finish(Job.Status.SUCCEEDED, result={"revision": position.head_sha, "dropped": ref})
        conclude_job(current, claim.actor)


def recover(claim: Claim, failure: Failure) -> None:
    Workspace(claim).wait_until_unlocked()
    fail(claim, failure)


def _check_out(workspace: Workspace, sha: str) -> None:
    """Move the branch and the files to `sha`. Ignored files stay, and anything else in the way goes to a side ref."""
    work, worktree, repository = workspace.work, workspace.worktree, workspace.project.repository
    worktree.require_sole_checkout()
    tip = repository.branch_tip(work.branch) or worktree.tip(work.head_sha)
    if tip not in (work.head_sha, sha):
        repository.set_ref(f"refs/agentbox/{work.id}/undone-{new_id()}", tip, expected="")
    if not worktree.exists():
        repository.set_ref(worktree.ref, sha, expected=tip)
        return
    left_out = LeftOut(set(workspace.copied_files), checkpoints.Generated.load(workspace).files)
    # Twice, since a file that only the dropped commits ignored shows once they are gone.
    for recorded in (tip, sha):
        with snapshot(worktree, recorded, left_out) as state:
            if state.changed:
                message = f"Keep what a rewind removed\n\nAgentbox-Work: {work.id}\n"
                state.keep(f"refs/agentbox/{work.id}/undone-{new_id()}", message)
            state.reset_to(sha)
