"""Tries a merge candidate out in a clean worktree, since the Work's own can hold ignored files that it lacks."""

from runs.checking import run_check
from runs.claims import Claim, Interrupted
from runs.preparing import furnish, setup_problem
from runs.workspace import Workspace
from works import artifacts, files
from works.checks import Check


def try_out(claim: Claim, candidate: str, checks: list[Check], *, onto: str) -> str:
    """Returns what failed, or nothing if setup and every check passed."""
    workspace = Workspace(claim, git_yields=True, candidate=candidate)
    workspace.require_sandbox()
    discard(workspace)
    workspace.folder.create()
    workspace.worktree.tip(candidate)
    try:
        workspace.worktree.create()
        return _set_up(workspace, onto) or _first_failure(workspace, checks, onto)
    finally:
        discard(workspace)


def discard(workspace: Workspace) -> None:
    workspace.worktree.remove()
    with workspace.tree_lock():
        workspace.project.repository.delete_ref(workspace.worktree.ref)
        files.remove(workspace.folder.path)


def _set_up(workspace: Workspace, onto: str) -> str:
    claim = workspace.claim
    log = workspace.work.folder.artifacts / f"setup-{claim.job.id}-{workspace.candidate[:12]}.log"
    result = furnish(workspace, trusted=onto, log=log)
    stored = artifacts.describe_file(workspace.work, artifacts.Kind.SETUP_LOG, log)
    with claim.on_work() as work:
        artifacts.index(work, stored, claim.actor)
    if result.status == "cancelled":
        raise Interrupted
    return setup_problem(result, log)


def _first_failure(workspace: Workspace, checks: list[Check], onto: str) -> str:
    work = workspace.work
    for check in checks:
        result = run_check(workspace, check)
        if result.status == "cancelled":
            raise Interrupted
        if result.status != "passed":
            report = work.check_runs.latest("created_at").log
            output = files.tail(report.path, 3000).strip() if report else ""
            where = f"on top of {work.target_branch} at {onto[:12]}, in a clean worktree"
            return f"The check {check.name} fails {where}. {result.detail}\n{output}".strip()
    return ""
