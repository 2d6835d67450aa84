"""Which target a Work grows from: the local branch, or origin's."""

from pathlib import Path

from runs.workspace import Workspace
from works import ledger
from works.dependencies import dependencies_missing_from
from works.errors import EnvironmentFault
from works.git.remote import fetch, fetched_ref
from works.models import Work


def refresh_target(work: Work) -> None:
    if work.base_on_remote:
        try:
            fetch(Path(work.project.path), work.target_branch)
        except EnvironmentFault as error:
            raise EnvironmentFault(f"{work.target_branch} could not be fetched from origin. {error}") from error


def follow_dependencies(workspace: Workspace) -> None:
    """A dependency that was merged on the other side takes the Work there."""
    work, repository = workspace.work, workspace.project.repository
    if work.base != work.target_branch or not dependencies_missing_from(work, work.head_sha):
        return
    other = f"refs/heads/{work.target_branch}" if work.base_on_remote else fetched_ref(work.target_branch)
    if dependencies_missing_from(work, work.target_tip()) and not dependencies_missing_from(
        work, repository.resolve(other)
    ):
        with workspace.claim.on_work() as current:
            ledger.change(current, "based", workspace.claim.actor, base_on_remote=not work.base_on_remote)
        work.refresh_from_db()
