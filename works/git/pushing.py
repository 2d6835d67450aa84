"""Sends a commit and its tag to the remote. This is the only code that does."""

from pathlib import Path

from works.errors import EnvironmentFault
from works.git.command import GitError, run_git
from works.git.repository import Repository
from works.masking import without_credentials

DEADLINE_S = 15 * 60


def push(repository: Repository, checkout: Path, *, sha: str, branch: str, tag: str = "") -> None:
    """All or nothing, never by force, and nothing but what is named here, whatever the user's settings add."""
    refs = [f"{sha}:refs/heads/{branch}", *([f"refs/tags/{tag}:refs/tags/{tag}"] if tag else [])]
    only_these = ("--atomic", "--no-force", "--no-follow-tags", "--recurse-submodules=no")
    try:
        # Git LFS uploads from a hook, and hooks are off.
        if (repository.git_dir / "lfs" / "objects").is_dir():
            run_git("lfs", "push", "origin", sha, cwd=checkout, deadline_s=DEADLINE_S)
        run_git("push", "--quiet", *only_these, "origin", *refs, cwd=checkout, deadline_s=DEADLINE_S)
    except GitError as error:
        raise EnvironmentFault(without_credentials(error.detail)) from error
