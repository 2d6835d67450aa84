"""Keeps what is in a worktree: checkpoints, changes that nobody reported, and what must be undone."""

import hashlib
import json
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from runs.workspace import Workspace
from works import files, ledger
from works.decisions import decide
from works.errors import EnvironmentFault
from works.git.checkpoint import Edit, LeftOut, Snapshot, snapshot
from works.git.merging import merge_commits
from works.git.submodules import submodule_edits
from works.models import Attempt, Decision
from works.models.base import new_id
from works.vocabulary import Phase


@dataclass
class Generated:
    """What setup left in the tree without its being ignored. It is treated as if it were, until someone edits it."""

    files: dict[str, Edit] = field(default_factory=dict)
    # A digest of the edits in each.
    submodules: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def path(workspace: Workspace) -> Path:
        """It exists once setup has been tried on this tree."""
        return workspace.folder.path / "generated.json"

    @classmethod
    def load(cls, workspace: Workspace) -> "Generated":
        if not cls.path(workspace).exists():
            return cls()
        stored = json.loads(cls.path(workspace).read_bytes())
        return cls({path: (old, new) for path, (old, new) in stored["files"].items()}, stored["submodules"])

    def save(self, workspace: Workspace) -> None:
        files.write_atomically(self.path(workspace), json.dumps(asdict(self)).encode())


def take_snapshot(workspace: Workspace, generated: Generated | None = None) -> AbstractContextManager[Snapshot]:
    work = workspace.work
    workspace.worktree.tip(workspace.head)
    workspace.worktree.verify()
    left_out = LeftOut(set(work.copied_files), (generated or Generated.load(workspace)).files)
    return snapshot(workspace.worktree, workspace.head, left_out)


def _digests(patches: dict[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(patch).hexdigest() for path, patch in patches.items()}


def edited_submodules(workspace: Workspace, head: str) -> dict[str, bytes]:
    """A patch for each submodule that holds more than what setup and checks left there."""
    patches, known = submodule_edits(workspace.worktree, head), Generated.load(workspace).submodules
    return {path: patches[path] for path, digest in _digests(patches).items() if known.get(path) != digest}


def require_unedited_submodules(workspace: Workspace, head: str) -> None:
    if edited := edited_submodules(workspace, head):
        raise EnvironmentFault(
            f"The submodule {', '.join(edited)} in {workspace.folder.tree} has edits that no commit holds. "
            "Undo them, then try again."
        )


def record_setup_files(workspace: Workspace) -> None:
    with take_snapshot(workspace, Generated()) as state:
        Generated(state.changed, _digests(submodule_edits(workspace.worktree, state.head))).save(workspace)


def checkpoint_attempt(workspace: Workspace, attempt: Attempt) -> str:
    summary = " ".join((attempt.report or {}).get("summary", "").split())
    fallback = f"{'Implement' if summary else 'Save unfinished work on'}: {workspace.work.title}"
    subject = summary if 0 < len(summary) <= 72 else fallback
    trailers = (
        f"Agentbox-Work: {attempt.work_id}\nAgentbox-Attempt: {attempt.id}\nAgentbox-Profile: {attempt.profile}\n"
    )
    paragraphs = [subject, *([summary] if summary and summary != subject else []), trailers]
    with take_snapshot(workspace) as state:
        return state.checkpoint("\n\n".join(paragraphs))


def undo_changes(workspace: Workspace, culprit: str) -> str:
    """Save what a check or a read-only Role changed to a side ref, and put the tree back. Returns a note, if any.

    What setup made, such as a development database, stays as the check left it. No commit could restore it.
    """
    work, generated = workspace.work, Generated.load(workspace)
    with take_snapshot(workspace) as state:
        changed, submodules = state.changed, _digests(submodule_edits(workspace.worktree, state.head))
    used = {path: edit for path, edit in changed.items() if generated.files.get(path, ("",))[0] == edit[0]}
    if used or submodules != generated.submodules:
        Generated(generated.files | used, submodules).save(workspace)
    if changed == used:
        return ""
    ref = f"refs/agentbox/{work.id}/undone-{new_id()}"
    with take_snapshot(workspace) as state:
        state.set_aside(ref, f"Keep what {culprit} changed\n\nAgentbox-Work: {work.id}\n")
        return f"It changed {_some(state.names)}. That was saved to {ref} and undone."


def adopt_outside_changes(workspace: Workspace) -> None:
    """Commit what was edited between Attempts, so that evidence is always about a commit."""
    work = workspace.work
    head = workspace.worktree.tip(work.head_sha)
    names: list[str] = []
    if workspace.worktree.exists():
        with take_snapshot(workspace) as state:
            head = state.checkpoint(f"Save changes that no Attempt had saved\n\nAgentbox-Work: {work.id}\n")
            names = state.names
    if head == work.head_sha:
        return
    actor = workspace.claim.actor
    with workspace.claim.on_work() as current:
        phase = Phase.CHECKS if current.phase == Phase.REVIEW else current.phase
        ledger.change(current, "moved", actor, head_sha=head, phase=phase)
        what = f"Unsaved changes to {_some(names)} were committed" if names else "Someone committed to the branch"
        decide(current, Decision.Kind.OUTSIDE_CHANGE, f"{what}. The head is now {head[:12]}.", actor)
    work.refresh_from_db()


def is_ready(workspace: Workspace) -> bool:
    """Bring records and tree into step. False means that the Work needs another Job than this one first."""
    workspace.require_sandbox()
    phase = workspace.work.phase
    adopt_outside_changes(workspace)
    if workspace.work.merging_target and workspace.worktree.exists():
        _merge_target(workspace)
        return False
    if not workspace.worktree.exists():
        with workspace.claim.on_work() as work:
            ledger.change(work, "worktree_lost", workspace.claim.actor, prepared=False)
        return False
    return workspace.work.phase == phase


def _merge_target(workspace: Workspace) -> None:
    """Commit a merge of the target into the Work's branch, conflict markers and all, for the Executor to mend."""
    work, repository, actor = workspace.work, workspace.project.repository, workspace.claim.actor
    tip = repository.branch_tip(work.target_branch)
    if tip is None:
        raise EnvironmentFault(f"The branch {work.target_branch} no longer exists. Restore it, then retry.")
    is_merged = repository.resolve(f"{work.head_sha}^2") == tip
    dropped_base = work.dropped_base(tip)
    if not is_merged and (dropped_base or not repository.is_ancestor(tip, work.head_sha)):
        merge = merge_commits(repository, head=work.head_sha, tip=tip, dropped_base=dropped_base)
        # Recorded first, so that no crash lets the markers pass unnoticed.
        with workspace.claim.on_work() as current:
            ledger.change(current, "conflicts", actor, conflicts=sorted({*current.conflicts, *merge.conflicts}))
        message = f"Merge {work.target_branch}\n\nAgentbox-Work: {work.id}\n"
        workspace.worktree.require_sole_checkout()
        merged = repository.commit(merge.tree, parents=[work.head_sha, tip], message=message)
        repository.set_ref(workspace.worktree.ref, merged, expected=work.head_sha)
    with take_snapshot(workspace) as state:
        head = state.checkpoint(f"Save changes that no Attempt had saved\n\nAgentbox-Work: {work.id}\n")
    with workspace.claim.on_work() as current:
        # Setup runs again, since the target may have brought other dependencies or submodules.
        ledger.change(
            current, "target_merged", actor, head_sha=head, base_sha=tip, merging_target=False, prepared=False
        )
        conflicts = f" Resolve the conflicts in: {', '.join(current.conflicts)}" if current.conflicts else ""
        text = f"{work.target_branch} at {tip[:12]} was merged into the worktree, and is the base now.{conflicts}"
        decide(current, Decision.Kind.SENT_BACK, text, actor)


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
