"""Scans a Work's commits for secrets and huge files before its checks, and squashes away any that were removed."""

from runs.models import PullRequest
from runs.worktrees.workspace import Workspace
from works import ledger
from works.config.secrets import masker_for
from works.decisions import decide
from works.evidence.additions import scan_additions
from works.evidence.concerns import SCREENED, record_concerns
from works.evidence.merge_message import proposed_merge_message
from works.models import Decision, Work


def screen(workspace: Workspace) -> None:
    work, actor = workspace.work, workspace.claim.actor
    if work.head_sha == work.base_sha:
        return
    pushed = PullRequest.objects.filter(work=work).values_list("pushed_sha", flat=True).first() or ""
    pushed = pushed if pushed and work.project.repository.contains(work.head_sha, pushed) else ""
    additions = scan_additions(work, pushed=pushed)
    if blobs := additions.secret_blobs - set(work.secret_blobs):
        with workspace.claim.on_work() as current:
            ledger.change(current, "screened", actor, secret_blobs=[*current.secret_blobs, *sorted(blobs)])
        work.refresh_from_db()
        workspace.masker = masker_for(work)
    if additions.left_in_history:
        _squash(workspace, additions.left_in_history, pushed)
    with workspace.claim.on_work() as current:
        record_concerns(current, additions.concerns, actor, kinds=SCREENED)


def _backup_ref(work: Work) -> str:
    return f"refs/agentbox/{work.id}/squashed-{work.head_sha[:12]}"


def _squash(workspace: Workspace, what: str, pushed: str) -> None:
    """Replace the unpushed commits with one that has the same files. No merge or push then includes `what`."""
    work, repository = workspace.work, workspace.project.repository
    parents = [pushed] if pushed else []
    parents += [] if pushed and repository.is_ancestor(work.base_sha, pushed) else [work.base_sha]
    message = f"{proposed_merge_message(work)}\n\nAgentbox-Work: {work.id}\n"
    squashed = repository.commit(repository.tree_of(work.head_sha), parents=parents, message=message)
    workspace.worktree.require_sole_checkout()
    with workspace.tree_lock():
        repository.set_ref(_backup_ref(work), work.head_sha, expected=repository.resolve(_backup_ref(work)) or "")
        repository.set_ref(workspace.worktree.ref, squashed, expected=work.head_sha)
    actor = workspace.claim.actor
    with workspace.claim.on_work() as current:
        text = (
            f"An earlier commit held {what}, so the branch was squashed to {squashed[:12]}, which has the same files. "
            f"The old commits stay on this machine, at {_backup_ref(work)}."
        )
        decide(current, Decision.Kind.EVIDENCE, text, actor, commit=squashed)
        about_head = [name for name in ("accepted_sha", "review_waived_at") if getattr(current, name) == work.head_sha]
        ledger.change(current, "squashed", actor, head_sha=squashed, **dict.fromkeys(about_head, squashed))
    work.refresh_from_db()


def undo_unrecorded_squash(workspace: Workspace) -> None:
    """Put the branch back if a worker died between squashing it and recording that."""
    work, repository = workspace.work, workspace.project.repository
    if repository.resolve(_backup_ref(work)) and (tip := repository.branch_tip(work.branch)):
        is_squash = repository.tree_of(tip) == repository.tree_of(work.head_sha)
        if is_squash and not repository.is_ancestor(work.head_sha, tip):
            repository.set_ref(workspace.worktree.ref, work.head_sha, expected=tip)
