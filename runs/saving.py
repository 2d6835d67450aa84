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
from works.git.submodules import submodule_edits
from works.models import Attempt, Decision, Work
from works.models.base import new_id
from works.vocabulary import Phase


@dataclass
class Generated:
    """What setup left in the tree without its being ignored. It is treated as if it were, until someone edits it."""

    files: dict[str, Edit] = field(default_factory=dict)
    # A digest of the edits in each.
    submodules: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def path(work: Work) -> Path:
        """It exists once setup has been tried on this tree."""
        return work.folder.path / "generated.json"

    @classmethod
    def load(cls, work: Work) -> "Generated":
        if not cls.path(work).exists():
            return cls()
        stored = json.loads(cls.path(work).read_bytes())
        return cls({path: (old, new) for path, (old, new) in stored["files"].items()}, stored["submodules"])

    def save(self, work: Work) -> None:
        files.write_atomically(self.path(work), json.dumps(asdict(self)).encode())


def take_snapshot(workspace: Workspace, generated: Generated | None = None) -> AbstractContextManager[Snapshot]:
    work = workspace.work
    workspace.worktree.tip(work.head_sha)
    workspace.worktree.verify()
    left_out = LeftOut(set(work.copied_files), (generated or Generated.load(work)).files)
    return snapshot(workspace.worktree, work.head_sha, left_out)


def _digests(patches: dict[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(patch).hexdigest() for path, patch in patches.items()}


def edited_submodules(workspace: Workspace, head: str) -> dict[str, bytes]:
    """A patch for each submodule that holds more than what setup and checks left there."""
    patches, known = submodule_edits(workspace.worktree, head), Generated.load(workspace.work).submodules
    return {path: patches[path] for path, digest in _digests(patches).items() if known.get(path) != digest}


def require_unedited_submodules(workspace: Workspace, head: str) -> None:
    if edited := edited_submodules(workspace, head):
        raise EnvironmentFault(
            f"The submodule {', '.join(edited)} in {workspace.folder.tree} has edits that no commit holds. "
            "Undo them, then try again."
        )


def record_setup_files(workspace: Workspace) -> None:
    with take_snapshot(workspace, Generated()) as state:
        Generated(state.changed, _digests(submodule_edits(workspace.worktree, state.head))).save(workspace.work)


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
    work, generated = workspace.work, Generated.load(workspace.work)
    with take_snapshot(workspace) as state:
        changed, submodules = state.changed, _digests(submodule_edits(workspace.worktree, state.head))
    used = {path: edit for path, edit in changed.items() if generated.files.get(path, ("",))[0] == edit[0]}
    if used or submodules != generated.submodules:
        Generated(generated.files | used, submodules).save(work)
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
    if not workspace.worktree.exists():
        with workspace.claim.on_work() as work:
            ledger.change(work, "worktree_lost", workspace.claim.actor, prepared=False)
        return False
    return workspace.work.phase == phase


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
