"""Keeps what is in a worktree: checkpoints, changes that nobody reported, and what must be undone."""

import json
from contextlib import AbstractContextManager
from pathlib import Path

from runs.workspace import Workspace
from works import files, ledger
from works.decisions import decide
from works.git.checkpoint import LeftOut, Snapshot, snapshot
from works.models import Attempt, Decision, Work
from works.models.base import new_id
from works.vocabulary import Phase


def setup_record(work: Work) -> Path:
    """Lists what setup left in the tree. It exists once setup has been tried on this tree."""
    return work.folder.path / "setup-files.json"


def take_snapshot(workspace: Workspace, head: str) -> AbstractContextManager[Snapshot]:
    record = setup_record(workspace.work)
    from_setup = json.loads(record.read_bytes()) if record.exists() else {}
    workspace.worktree.verify()
    return snapshot(workspace.worktree, head, LeftOut(set(workspace.work.copied_files), from_setup))


def record_setup_files(workspace: Workspace) -> None:
    work = workspace.work
    with snapshot(workspace.worktree, work.head_sha, LeftOut(set(work.copied_files))) as state:
        files.write_atomically(setup_record(work), json.dumps(state.changed).encode())


def checkpoint_attempt(workspace: Workspace, attempt: Attempt) -> str:
    summary = " ".join((attempt.report or {}).get("summary", "").split())
    subject = (
        summary
        if 0 < len(summary) <= 72
        else f"{'Implement' if summary else 'Save unfinished work on'}: {workspace.work.title}"
    )
    trailers = (
        f"Agentbox-Work: {attempt.work_id}\nAgentbox-Attempt: {attempt.id}\nAgentbox-Profile: {attempt.profile}\n"
    )
    paragraphs = [subject, *([summary] if summary and summary != subject else []), trailers]
    with take_snapshot(workspace, workspace.worktree.tip(attempt.head_before)) as state:
        return state.checkpoint("\n\n".join(paragraphs))


def undo_changes(workspace: Workspace, culprit: str) -> str:
    """Save what a check or a read-only Role changed to a side ref, and put the tree back. Returns a note, if any."""
    work = workspace.work
    with take_snapshot(workspace, workspace.worktree.tip(work.head_sha)) as state:
        if not state.changed:
            return ""
        ref = f"refs/agentbox/{work.id}/undone-{new_id()}"
        state.set_aside(ref, f"Keep what {culprit} changed\n\nAgentbox-Work: {work.id}\n")
        return f"It changed {_some(state.names)}. That was saved to {ref} and undone."


def adopt_outside_changes(workspace: Workspace) -> None:
    """Commit what was edited between Attempts, so that evidence is always about a commit."""
    work = workspace.work
    head = workspace.worktree.tip(work.head_sha)
    names: list[str] = []
    if workspace.worktree.exists():
        with take_snapshot(workspace, head) as state:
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
