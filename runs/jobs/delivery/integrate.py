"""Merges an authorised commit: builds a candidate on the target's tip, checks exactly that, and moves the target."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from runs.checks.at_commit import check_commit
from runs.checks.run import cancel_running_checks, close_running_checks
from runs.failures import Failure
from runs.lifecycle.claims import Claim, Interrupted
from runs.lifecycle.failover import BACKOFF
from runs.lifecycle.next_job import queue_cleanup, queue_deferred, queue_job
from runs.lifecycle.steering import check_again, send_merge_back
from runs.models import Job
from runs.worktrees import checkpoints
from runs.worktrees.scratch import ScratchWorktree
from runs.worktrees.workspace import Workspace
from works import ledger
from works.actor import has_other_people
from works.config.environment import digest_of
from works.errors import EnvironmentFault
from works.evidence.allowed_paths import recorded_paths
from works.evidence.checks import MERGE_STAGES, due_checks
from works.evidence.diffs.target_merge import target_of
from works.evidence.merge_message import proposed_merge_message
from works.git.changes import changes_between
from works.git.merges.landing import CheckoutBusy, TargetMoved, land, require_idle
from works.git.merges.merging import merge_commits
from works.models import Integration, Project, Work
from works.planning.splits import MAX_LANDINGS, record_landing
from works.vocabulary import Status

State = Integration.Status

MAX_REBUILDS = 10
LONGEST_PAUSE = timedelta(seconds=30)


class _Refused(Exception):
    def __init__(self, status: str, detail: str) -> None:
        self.status, self.detail = status, detail


def run(claim: Claim) -> None:
    integration = _integration(claim)
    if _was_edited(claim, integration):
        return
    try:
        merged = _merge(claim, integration)
    except _Refused as refusal:
        _end(claim, refusal.status, refusal.detail)
    except CheckoutBusy as busy:
        # The next Job is held while the marker file exists. The pause is for a lock that keeps coming back.
        pause = min((timezone.now() - integration.created_at) / 4, LONGEST_PAUSE)
        _end(claim, State.BLOCKED, busy.detail, again_in=pause, until_gone=busy.marker)
    except Interrupted:
        _end(claim, State.QUEUED, "It is in the merge queue.", again_in=timedelta())
    else:
        _end_merged(claim, integration.work, merged)


def _end_merged(claim: Claim, work: Work, merged: str) -> None:
    whole = changes_between(work.project.repository, work.parent.base_sha, merged) if work.parent else []
    with claim.transaction():
        _end(claim, State.MERGED, f"It is in {work.target_branch} as {merged[:12]}.", commit=merged)
        work.refresh_from_db()
        if work.parent_id and work.merged_sha:
            record_landing(work, recorded_paths(whole), claim.actor)


def _was_edited(claim: Claim, integration: Integration) -> bool:
    """Commit edits made by hand and return True if there were any. The Work then goes back to its checks."""
    workspace = Workspace(claim)
    if integration.moving or integration.commit or workspace.work.status != Status.COMPLETED:
        return False
    checkpoints.adopt_outside_changes(workspace)
    if workspace.work.head_sha == integration.head_sha == (workspace.work.result or {}).get("commit"):
        return False
    with claim.on_work() as work:
        claim.finish(Job.Status.CANCELLED, reason="The Work was edited after its checks.")
        if work.status == Status.COMPLETED:
            ledger.change(work, "authorisation_revoked", claim.actor, merge_when_green_by="")
            check_again(work, claim.actor)
        else:
            queue_deferred(work, claim.actor)
    return True


def _merge(claim: Claim, integration: Integration) -> str:
    for _ in range(MAX_REBUILDS):
        with suppress(TargetMoved):
            return _merged_already(integration) or _try_to_merge(claim, integration)
    raise _Refused(State.BLOCKED, f"The target moved {MAX_REBUILDS} times meanwhile. Merge again when it is quieter.")


def recover(claim: Claim, failure: Failure) -> None:
    integration = _integration(claim)
    if integration.commit:
        Workspace(claim).wait_until_unlocked()
        scratch = ScratchWorktree(claim, integration.work)
        scratch.discard()
        cancel_running_checks(scratch, failure.detail)
    if not failure.retryable:
        return give_up(claim, failure.detail)
    with claim.on_work() as work:
        if work.interruptions >= len(BACKOFF):
            return give_up(claim, f"{failure.detail}\nIt still failed after {len(BACKOFF)} retries. Merge again.")
        ledger.change(work, "interrupted", claim.actor, interruptions=work.interruptions + 1)
        # Keep `moving`: until the retry has looked for the candidate in the target, it may have been merged.
        return _end(claim, State.QUEUED, "It is in the merge queue.", again_in=timedelta(), moving=integration.moving)


def give_up(claim: Claim, why: str) -> None:
    with claim.transaction():
        close_running_checks(claim)
        may_have_merged = _integration(claim).moving
        detail = f"It may have been merged. Merge again to find out.\n{why}" if may_have_merged else why
        _end(claim, State.BLOCKED, detail, moving=may_have_merged)


def _integration(claim: Claim) -> Integration:
    return Integration.objects.select_related("work__project").get(pk=claim.job.arguments["integration"])


def _record(claim: Claim, integration: Integration, **fields: Any) -> None:
    with claim.transaction():
        integration.refresh_from_db(fields=["status", "moving"])
        if integration.status == State.WITHDRAWN or claim.shutting_down.is_set():
            raise Interrupted
        if Project.objects.filter(works=integration.work_id).exclude(removed_at=None).exists():
            raise _Refused(State.BLOCKED, "Its Project was removed.")
        ledger.change(integration, "progressed", claim.actor, **fields)


def _merged_already(integration: Integration) -> str | None:
    """Return a candidate of this head that reached the target, if its worker died before recording that."""
    work = integration.work
    repository = work.project.repository
    tip = repository.branch_tip(work.target_branch)
    checked = (
        work.integrations.filter(head_sha=integration.head_sha).exclude(passed="").values_list("commit", flat=True)
    )
    return next((sha for sha in checked if tip and repository.contains(tip, sha)), None)


def _try_to_merge(claim: Claim, integration: Integration) -> str:
    work = integration.work
    repository, target = work.project.repository, work.target_branch
    tip = repository.branch_tip(target)
    if tip is None:
        raise EnvironmentFault(f"The branch {target} no longer exists. Restore it, then merge again.")
    # No earlier worker's candidate reached the target, so clear the flag.
    _record(claim, integration, moving=False)
    require_idle(repository, target)
    if work.base_on_remote and not repository.is_ancestor(work.base_sha, tip):
        raise _Refused(State.BLOCKED, f"It is based on origin's {target}, which yours lacks. Pull, then merge again.")

    checks = due_checks(work, MERGE_STAGES)
    wanted = digest_of([check.model_dump() for check in checks])
    if (integration.onto, integration.passed) != (tip, wanted) or not repository.resolve(integration.commit):
        merge = merge_commits(repository, ours=target_of(work, integration.head_sha, tip), theirs=integration.head_sha)
        if merge.conflicts:
            names = ", ".join(merge.conflicts[:50])
            raise _Refused(State.CONFLICT, f"It conflicts with {target} at {tip[:12]} in: {names}")
        if merge.tree == repository.tree_of(tip):
            # Someone merged it by hand, or made the same change.
            _record(claim, integration, moving=True)
            return tip
        squash = work.dropped_base(tip) or work.project.merge_strategy == Project.MergeStrategy.SQUASH
        parents = [tip] if squash else [tip, integration.head_sha]
        candidate = repository.commit(merge.tree, parents=parents, message=_message(integration), as_user=True)
        fresh = {"onto": tip, "commit": candidate, "passed": "", "moving": False}
        _record(claim, integration, status=State.CHECKING, detail=f"It is being checked on top of {target}.", **fresh)
        scratch, where = ScratchWorktree(claim, work, candidate, trusted=tip), f"on top of {target} at {tip[:12]}"
        if problem := check_commit(scratch, checks, where=where, candidate_of=integration.head_sha).problem:
            raise _Refused(State.CHECKS_FAILED, problem)
    _record(claim, integration, status=State.CHECKING, passed=wanted, moving=True)
    # Taking the lock verifies the claim, so a worker that has lost this Job cannot move the branch.
    with Workspace(claim).tree_lock():
        try:
            land(repository, target, onto=tip, candidate=integration.commit, main_checkout=Path(work.project.path))
        except CheckoutBusy:
            raise
        except EnvironmentFault as error:
            raise _Refused(State.BLOCKED, error.detail) from error
    return integration.commit


def _message(integration: Integration) -> str:
    work = integration.work
    landed = [task for task in work.current_tasks() if task.merged_sha]
    attempts = [attempt for each in (*landed, work) for attempt in each.attempts.steps()]
    profiles = [each.profile for each in attempts if each.head_after not in ("", each.head_before)]
    trailers = [f"Agentbox-Work: {work.id}", *(f"Agentbox-Profile: {name}" for name in dict.fromkeys(profiles))]
    if has_other_people() and not work.parent_id:
        # A token's name can hold a line break, which would start another trailer.
        trailers.append(f"Agentbox-Authorised-By: {' '.join(integration.authorised_by.split())}")
    return f"{work.merge_message or proposed_merge_message(work)}\n\n" + "".join(f"{line}\n" for line in trailers)


def _end(
    claim: Claim,
    status: str,
    detail: str,
    *,
    again_in: timedelta | None = None,
    until_gone: str = "",
    moving: bool = False,
    **fields: Any,
) -> None:
    actor = claim.actor
    with claim.on_work() as work:
        integration = _integration(claim)
        if integration.status == State.WITHDRAWN:
            claim.finish(Job.Status.CANCELLED)
            queue_deferred(work, actor)
            return
        ledger.change(integration, status, actor, status=status, detail=detail, moving=moving, **fields)
        if status == State.MERGED:
            claim.finish(Job.Status.SUCCEEDED, result={"commit": integration.commit})
            ledger.change(work, "merged", actor, merged_sha=integration.commit)
            if work.worktree_path:
                queue_cleanup(work, actor)
        elif again_in is None:
            claim.finish(Job.Status.FAILED, reason=detail)
            if _is_sent_back_automatically(work, status):
                send_merge_back(work, detail, actor)
        else:
            claim.finish(Job.Status.CANCELLED, reason=detail)
            queue_job(
                Job.Kind.INTEGRATE,
                actor,
                work=work,
                arguments={**claim.job.arguments, "until_gone": until_gone},
                not_before=timezone.now() + again_in,
            )


def _is_sent_back_automatically(work: Work, status: str) -> bool:
    if work.parent_id and not work.is_direct_edit:
        return status in (State.CONFLICT, State.CHECKS_FAILED) and work.integrations.count() < MAX_LANDINGS
    return status == State.CONFLICT and work.resolve_conflicts and not work.is_direct_edit
