"""Carries out a direct edit's next step. The commit comes first and the files follow, so no batch is half applied."""

from runs.actions.direct_edit import OPERATIONS
from runs.failures import Failure
from runs.jobs.early_exit import end_interrupted, fail
from runs.lifecycle.claims import Claim
from runs.lifecycle.next_job import conclude_job
from runs.models import Job
from runs.worktrees import checkpoints
from runs.worktrees.workspace import Workspace
from works import ledger
from works.edits.file_operations import files_after
from works.edits.steps import pending_edits, refuse_finalizing_on_conflicts, refuse_pending
from works.errors import Invalid, WrongState
from works.evidence.allowed_paths import outside_scope
from works.git.changes import changes_between
from works.git.command import GitError
from works.git.merges.conflicts import with_conflict_markers
from works.git.merges.merging import undo_between
from works.git.worktrees.trees import tree_with
from works.models import Edit, Work
from works.transitions import close_conflicts, follow
from works.vocabulary import Outcome


def run(claim: Claim) -> None:
    workspace = Workspace(claim)
    edit = pending_edits(workspace.work).first()
    if edit and edit.commit and _has_landed(workspace, edit):
        return _record(workspace, edit)
    if claim.interruption() or not checkpoints.is_ready(workspace) or edit is None:
        return end_interrupted(claim)
    try:
        return _finalize(workspace, edit) if edit.kind == Edit.Kind.FINALIZE else _revise(workspace, edit)
    except (Invalid, WrongState) as refusal:
        with claim.on_work() as work:
            refuse_pending(work, refusal.detail, claim.actor)
            claim.finish(Job.Status.FAILED, reason=refusal.detail, result={"edit": edit.id})
            return conclude_job(work, claim.actor)


def recover(claim: Claim, failure: Failure) -> None:
    Workspace(claim).wait_until_unlocked()
    fail(claim, failure)


def _has_landed(workspace: Workspace, edit: Edit) -> bool:
    """Whether the edit's commit is already on the branch, because a worker died before recording that."""
    return workspace.project.repository.contains(workspace.worktree.tip(workspace.head), edit.commit)


def _revise(workspace: Workspace, edit: Edit) -> None:
    work, repository = workspace.work, workspace.project.repository
    tree, conflicts = _tree_of(workspace, edit)
    message = f"{edit.summary}\n\nAgentbox-Work: {work.id}\nAgentbox-Revision: {edit.number}\n"
    commit = repository.commit(tree, parents=[work.head_sha], message=message)
    with workspace.claim.on_work() as current:
        ledger.change(edit, "committed", workspace.claim.actor, commit=commit, base_sha=work.base_sha)
        ledger.change(current, "conflicts", workspace.claim.actor, conflicts=sorted({*current.conflicts, *conflicts}))
    workspace.worktree.require_sole_checkout()
    repository.set_ref(workspace.worktree.ref, commit, expected=work.head_sha)
    _record(workspace, edit)


def _tree_of(workspace: Workspace, edit: Edit) -> tuple[str, list[str]]:
    """Return the Git tree that the edit produces, and the files in which it leaves conflict markers."""
    work, repository = workspace.work, workspace.project.repository
    if edit.kind == Edit.Kind.ROLLBACK:
        earlier = work.edits.filter(number=edit.to or 0).first()
        if earlier and earlier.base_sha != work.base_sha:
            raise WrongState(f"{earlier} is from before {work.target_branch} was merged in, and would undo that.")
        return repository.tree_of(earlier.commit if earlier else work.base_sha), []
    if edit.kind == Edit.Kind.REVERT and work.reverts:
        before, after = _merged_span(work.reverts)
        merge = undo_between(repository, before=before, after=after, head=work.head_sha)
        return merge.tree, merge.conflicts
    if not edit.operations_path.exists():
        raise WrongState("Its operations are no longer on this machine. Send them again.")
    outcome = files_after(work, OPERATIONS.validate_json(edit.operations_path.read_bytes()))
    files = {path: (file.content, file.executable) if file else None for path, file in outcome.items()}
    try:
        return tree_with(workspace.worktree, work.head_sha, files), []
    except GitError as error:
        # Refuse the edit: left pending, it would block every later step.
        raise WrongState(f"Git cannot store these files. {error.detail}") from error


def _merged_span(work: Work) -> tuple[str, str]:
    """Return the commits before and after a Work's change. A merge made by hand may hold others, so is not used."""
    parent = work.project.repository.resolve(f"{work.merged_sha}^") or ""
    is_ours = work.integrations.filter(commit=work.merged_sha, onto=parent).exclude(passed="").exists()
    return (parent, work.merged_sha) if is_ours else (work.base_sha, work.head_sha)


def _record(workspace: Workspace, edit: Edit) -> None:
    claim, head = workspace.claim, edit.commit
    if workspace.worktree.exists():
        with checkpoints.take_snapshot(workspace) as state:
            head = state.checkpoint(f"Save changes that no revision had saved\n\nAgentbox-Work: {edit.work_id}\n")
    paths = checkpoints.changed_paths(workspace, f"{edit.commit}^", edit.commit)
    overall = checkpoints.changed_paths(workspace, workspace.work.base_sha, head)
    with claim.on_work() as work:
        ledger.change(edit, "applied", claim.actor, status=Edit.Status.APPLIED, paths=paths)
        ledger.change(work, "checkpoint", claim.actor, head_sha=head, changed_paths=overall, interruptions=0)
        checkpoints.note_lock_files(work, paths, claim.actor)
        if edit.kind == Edit.Kind.REVERT:
            refuse_finalizing_on_conflicts(work, claim.actor)
        claim.finish(Job.Status.SUCCEEDED, result={"edit": edit.id, "revision": edit.number, "commit": edit.commit})
        conclude_job(work, claim.actor)
    edit.operations_path.unlink(missing_ok=True)


def _finalize(workspace: Workspace, edit: Edit) -> None:
    claim, work, repository = workspace.claim, workspace.work, workspace.project.repository
    changes = changes_between(repository, work.base_sha, work.head_sha)
    if not changes and not work.reverts_id:
        raise WrongState("No file differs from the base. Edit one, or cancel the Work.")
    if outside := outside_scope(changes, work.allowed_paths):
        raise WrongState(f"These files lie outside the allowed paths and must be put back: {', '.join(outside[:50])}")
    if unresolved := with_conflict_markers(repository, work.head_sha, work.conflicts):
        raise WrongState(f"Conflict markers are left in: {', '.join(unresolved[:50])}")
    with claim.on_work() as current:
        ledger.change(edit, "applied", claim.actor, status=Edit.Status.APPLIED)
        close_conflicts(current, claim.actor)
        claim.finish(Job.Status.SUCCEEDED, result={"edit": edit.id})
        conclude_job(current, claim.actor, follow(current, Outcome.IMPLEMENTED, claim.actor))
