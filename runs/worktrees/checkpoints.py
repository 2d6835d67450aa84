"""Commits a worktree's changes, adopts edits made outside an Attempt, and undoes unwanted changes."""

import hashlib
import json
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from runs.worktrees.base import JobWorktree
from runs.worktrees.targets import follow_dependencies, refresh_target
from runs.worktrees.workspace import Workspace
from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.edits.steps import refuse_finalizing_on_conflicts
from works.errors import EnvironmentFault
from works.evidence.allowed_paths import has_lock_file, recorded_paths
from works.evidence.checks import report_paths, some_names
from works.evidence.diffs.target_merge import target_merged_in
from works.git.changes import changes_between
from works.git.worktrees.checkpoint import Edit, LeftOut, Snapshot, snapshot
from works.git.worktrees.submodules import submodule_edits
from works.models import Attempt, Decision, Work
from works.models.base import new_id
from works.planning.dependencies import lacks_a_dependency
from works.system import files
from works.vocabulary import FailureClass, Phase


@dataclass
class Generated:
    """Files that setup created or changed and Git does not ignore. Commits leave them out until they are edited."""

    files: dict[str, Edit] = field(default_factory=dict)
    # A digest of the edits in each submodule.
    submodules: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def path(job_tree: JobWorktree) -> Path:
        """Return the path of the stored record, which exists once setup has been tried on this worktree."""
        return job_tree.folder.path / "generated.json"

    @classmethod
    def load(cls, job_tree: JobWorktree) -> "Generated":
        if not cls.path(job_tree).exists():
            return cls()
        stored = json.loads(cls.path(job_tree).read_bytes())
        return cls({path: (old, new) for path, (old, new) in stored["files"].items()}, stored["submodules"])

    def save(self, job_tree: JobWorktree) -> None:
        files.write_atomically(self.path(job_tree), json.dumps(asdict(self)).encode())


def take_snapshot(job_tree: JobWorktree, generated: Generated | None = None) -> AbstractContextManager[Snapshot]:
    left_out = LeftOut(
        {*job_tree.copied_files, *report_paths(job_tree.owner)}, (generated or Generated.load(job_tree)).files
    )
    return snapshot(job_tree.worktree, job_tree.head, left_out)


def _digests(patches: dict[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(patch).hexdigest() for path, patch in patches.items()}


def edited_submodules(job_tree: JobWorktree, head: str) -> dict[str, bytes]:
    """A patch for each submodule that holds more than what setup and checks left there."""
    patches, known = submodule_edits(job_tree.worktree, head), Generated.load(job_tree).submodules
    return {path: patches[path] for path, digest in _digests(patches).items() if known.get(path) != digest}


def require_unedited_submodules(job_tree: JobWorktree, head: str) -> None:
    if edited := edited_submodules(job_tree, head):
        raise EnvironmentFault(
            f"The submodule {', '.join(edited)} in {job_tree.folder.tree} has edits that no commit holds. "
            "Undo them, then try again."
        )


def record_setup_files(job_tree: JobWorktree) -> None:
    with take_snapshot(job_tree, Generated()) as state:
        Generated(state.changed, _digests(submodule_edits(job_tree.worktree, state.head))).save(job_tree)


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


def undo_changes(job_tree: JobWorktree, culprit: str) -> str:
    """Save what a check or a read-only Role changed to a side ref, and put the tree back. Returns a note, if any.

    What setup made, such as a development database, stays as the check left it. No commit could restore it.
    """
    owner, generated = job_tree.owner, Generated.load(job_tree)
    with take_snapshot(job_tree) as state:
        changed, submodules = state.changed, _digests(submodule_edits(job_tree.worktree, state.head))
    used = {path: edit for path, edit in changed.items() if generated.files.get(path, ("",))[0] == edit[0]}
    if used or submodules != generated.submodules:
        Generated(generated.files | used, submodules).save(job_tree)
    if changed == used:
        return ""
    ref = f"refs/agentbox/{owner.id}/undone-{new_id()}"
    with take_snapshot(job_tree) as state:
        state.commit_and_revert(ref, f"Keep what {culprit} changed\n\nAgentbox-{type(owner).__name__}: {owner.id}\n")
        return f"It changed {some_names(state.names, 10)}. That was saved to {ref} and undone."


def adopt_outside_changes(workspace: Workspace) -> None:
    """Commit what was edited between Attempts, so that evidence is always about a commit."""
    work = workspace.work
    names = ""
    last = work.attempts.filter(question="").order_by("number").last()
    # The changes are a person's, unless an Attempt's save failed or a step of a direct edit was interrupted.
    is_unsaved = last and last.failure_class == FailureClass.ENVIRONMENT and last.failure_cause != "resources"
    by_person = not work.is_direct_edit and not is_unsaved
    if workspace.worktree.exists():
        subject = "Save edits made by hand" if by_person else "Save changes that no Attempt had saved"
        with take_snapshot(workspace) as state:
            head = state.checkpoint(f"{subject}\n\nAgentbox-Work: {work.id}\n")
            names = some_names(state.names, 10)
    else:
        head = workspace.worktree.tip(work.head_sha)
    if head == work.head_sha:
        return
    actor, changed = workspace.claim.actor, changed_paths(workspace, work.base_sha, head)
    edited = changed_paths(workspace, work.head_sha, head)
    with workspace.claim.on_work() as current:
        note_lock_files(current, edited, actor)
        phase = Phase.CHECKS if current.phase == Phase.REVIEW else current.phase
        ledger.change(current, "moved", actor, head_sha=head, phase=phase, changed_paths=changed)
        what = f"Unsaved changes to {names} were committed" if names else "Someone committed to the branch"
        if by_person:
            what = f"A person edited {names}" if names else "A person committed to the branch"
        author = replace(actor, name="a person") if by_person else actor
        decide(current, Decision.Kind.OUTSIDE_CHANGE, f"{what}. The head is now {head[:12]}.", author, commit=head)
    work.refresh_from_db()


def is_ready(workspace: Workspace) -> bool:
    """Sync the records with the worktree. Returns False if the Work needs a different Job before this one."""
    workspace.require_sandbox()
    phase = workspace.work.phase
    adopt_outside_changes(workspace)
    follow_dependencies(workspace)
    if workspace.worktree.exists() and (workspace.work.merging_target or lacks_a_dependency(workspace.work)):
        _merge_target(workspace)
        return False
    if not workspace.worktree.exists():
        with workspace.claim.on_work() as work:
            ledger.change(work, "worktree_lost", workspace.claim.actor, prepared=False)
        return False
    # Assign the port first, since a new port makes the setup stale.
    _ = workspace.identity
    return workspace.work.phase == phase and not workspace.work.needs_setup


def _merge_target(workspace: Workspace) -> None:
    """Commit a merge of the target into the Work's branch, with any conflict markers, for the Executor to fix."""
    work, repository, actor = workspace.work, workspace.project.repository, workspace.claim.actor
    refresh_target(work)
    tip = work.target_tip()
    if tip is None:
        raise EnvironmentFault(f"The branch {work.target_branch} no longer exists. Restore it, then retry.")
    with workspace.claim.on_work() as current:
        ledger.change(current, "merging_target", actor, merging_target=True)
    is_merged = tip in (work.head_sha, repository.resolve(f"{work.head_sha}^2"))
    dropped_base = work.dropped_base(tip)
    if not is_merged and repository.is_ancestor(work.head_sha, tip):
        workspace.worktree.require_sole_checkout()
        repository.set_ref(workspace.worktree.ref, tip, expected=work.head_sha)
    elif not is_merged and (dropped_base or not repository.is_ancestor(tip, work.head_sha)):
        # In a direct edit, the person confirms each conflict by finalising again, and has no Git to restore a file.
        tree, conflicts = target_merged_in(work, work.head_sha, tip, placeholders=not work.is_direct_edit)
        # Recorded first, so that no crash lets the markers pass unnoticed.
        with workspace.claim.on_work() as current:
            ledger.change(current, "conflicts", actor, conflicts=sorted({*current.conflicts, *conflicts}))
        message = f"Merge {work.target_branch}\n\nAgentbox-Work: {work.id}\n"
        workspace.worktree.require_sole_checkout()
        merged = repository.commit(tree, parents=[work.head_sha, tip], message=message)
        repository.set_ref(workspace.worktree.ref, merged, expected=work.head_sha)
    with take_snapshot(workspace) as state:
        head = state.checkpoint(f"Save changes that no Attempt had saved\n\nAgentbox-Work: {work.id}\n")
    moved = {"head_sha": head, "base_sha": tip, "changed_paths": changed_paths(workspace, tip, head)}
    with workspace.claim.on_work() as current:
        phase = current.phase
        if phase in (Phase.CHECKS, Phase.REVIEW):
            phase = current.table.working_phase if current.conflicts else Phase.CHECKS
        # Setup runs again, since the target may have brought other dependencies or submodules.
        ledger.change(current, "target_merged", actor, **moved, phase=phase, merging_target=False, prepared=False)
        refuse_finalizing_on_conflicts(current, actor)
        text = f"{work.target_branch} at {tip[:12]} was merged into the worktree, and is the base now."
        if current.conflicts:
            text += f" Resolve the conflicts in: {', '.join(current.conflicts)}"
            text += "\nSetup runs again once they are resolved." if workspace.project.setup_command else ""
        if tip != work.base_sha or current.conflicts:
            decide(current, Decision.Kind.SENT_BACK if work.merging_target else Decision.Kind.DEPENDENCY, text, actor)


def note_lock_files(work: Work, paths: list[str], actor: Actor) -> None:
    """Mark setup as stale if `paths` include a lock file, so that it runs again before the next checks."""
    if work.project.setup_command and has_lock_file(paths):
        ledger.change(work, "lock_changed", actor, setup_is_stale=True)


def commit_lock_files(workspace: Workspace) -> None:
    """Commit the tracked lock files that setup updated to match the Work's manifest."""
    work, generated = workspace.work, Generated.load(workspace)
    updated = {path for path, (old, _) in generated.files.items() if old.strip("0") and has_lock_file([path])}
    if not updated:
        return
    others = Generated(
        {path: edit for path, edit in generated.files.items() if path not in updated}, generated.submodules
    )
    with take_snapshot(workspace, others) as state:
        head = state.checkpoint(f"Update the lock files as setup did\n\nAgentbox-Work: {work.id}\n")
    changed = changed_paths(workspace, work.base_sha, head)
    with workspace.claim.on_work() as current:
        ledger.change(current, "checkpoint", workspace.claim.actor, head_sha=head, changed_paths=changed)


def changed_paths(workspace: Workspace, base: str, head: str) -> list[str]:
    return recorded_paths(changes_between(workspace.project.repository, base, head))
