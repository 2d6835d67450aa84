"""Moves a target branch to a merge candidate. This is the only code that changes a user's checkout."""

import glob
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from works.errors import EnvironmentFault
from works.git.changes import changes_between
from works.git.command import GitError, fields, readable, run_git
from works.git.repository import Repository

# Programs that never run a file of the repository. Any other filter could run one that an agent has just written.
_TRUSTED_FILTER = re.compile(r"""^["']?(/\S*/)?git-(lfs|crypt)["']? [\w -]+(%f)?$""")
_UNFINISHED = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_START": "a bisect",
}


class TargetMoved(Exception):
    """The target branch has moved, so the merge candidate must be rebuilt."""


class CheckoutBusy(EnvironmentFault):
    """A Git operation is in progress in the user's checkout. This is temporary, so the caller can retry."""

    def __init__(self, detail: str, marker: Path | str) -> None:
        super().__init__(detail)
        # A file or folder that exists for as long as the operation lasts.
        self.marker = str(marker)


def _locked(lock: Path | str) -> CheckoutBusy:
    return CheckoutBusy(
        f"Waiting for the lock file {lock} to disappear. If no Git command is running, delete it.", lock
    )


def _branches_in_use(git_dir: Path) -> set[str]:
    """The branches that a worktree has checked out, or is rebasing or bisecting. It may be deleted concurrently."""
    named = set()
    for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        with suppress(FileNotFoundError, NotADirectoryError):
            named.add(os.fsdecode((git_dir / name).read_bytes()).strip().removeprefix("ref: "))
    return named


def require_idle(repository: Repository, branch: str) -> None:
    """Raise if Git is busy with `branch`. A rebase or bisect hides that it is checked out; an abort undoes a merge."""
    for folder in (".", *glob.glob("worktrees/*", root_dir=repository.git_dir)):
        git_dir = repository.git_dir / folder
        if _branches_in_use(git_dir) & {branch, f"refs/heads/{branch}"}:
            # Git would update the files first, and only then find that it cannot move the branch.
            for lock in (git_dir / "HEAD.lock", repository.git_dir / f"refs/heads/{branch}.lock"):
                if lock.exists():
                    raise _locked(lock)
            for name, operation in _UNFINISHED.items():
                if (git_dir / name).exists():
                    detail = f"You are in the middle of {operation} on {branch}. Finish or abort it first."
                    raise CheckoutBusy(detail, git_dir / name)


def land(repository: Repository, branch: str, *, onto: str, candidate: str, main_checkout: Path) -> None:
    require_idle(repository, branch)
    # With a separate git dir, Git lists that in place of the checkout.
    checkouts = [main_checkout if path == repository.git_dir else path for path in repository.checkouts_of(branch)]
    if len(checkouts) > 1:
        raise EnvironmentFault(
            f"{branch} is checked out in both {checkouts[0]} and {checkouts[1]}. Switch one of them away."
        )
    if checkouts and not checkouts[0].is_dir():
        raise EnvironmentFault(
            f"{branch} is checked out in {checkouts[0]}, which is not there. Run `git worktree repair` where it is "
            "now, or `git worktree prune` if it is gone, then merge again."
        )
    try:
        if checkouts:
            _fast_forward(repository, checkouts[0], branch, onto=onto, candidate=candidate)
        else:
            repository.set_ref(f"refs/heads/{branch}", candidate, expected=onto)
    except GitError as error:
        if repository.branch_tip(branch) != onto:
            raise TargetMoved from error
        if held := re.search(r"Unable to create '(.*index\.lock)': File exists", error.detail):
            raise _locked(held[1]) from error
        # Git refuses an overlap before it writes anything. After any other failure it may have begun.
        begun = checkouts and not re.search("would be overwritten|would lose|not uptodate", error.detail)
        advice = f" See `git status` in {checkouts[0]}: files of the merge may be there already." if begun else ""
        raise EnvironmentFault(f"{branch} did not move.{advice} {error.detail}") from error


def _fast_forward(repository: Repository, checkout: Path, branch: str, *, onto: str, candidate: str) -> None:
    def git(*args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
        return run_git(*args, cwd=checkout, stdin=stdin, env=env, own_settings=settings)

    untrusted = _untrusted_filters(repository)
    settings = _switched_off(untrusted) | {f"branch.{branch}.mergeOptions": ""}
    paths = {path for change in changes_between(repository, onto, candidate) for path in change.raw_paths}

    if untrusted:
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            for sha in (onto, candidate):
                repository.run("read-tree", sha, env=index)
                found = fields(
                    git("check-attr", "-z", "--cached", "--stdin", "filter", stdin=b"\0".join(paths), env=index)
                )
                for path, name in zip(found[::3], found[2::3], strict=True):
                    if os.fsdecode(name) in untrusted:
                        raise EnvironmentFault(
                            f"{readable(path)} goes through the filter {readable(name)}, which would run outside the "
                            f"sandbox. Switch {checkout} to another branch and merge again, or merge with Git yourself."
                        )
    # Git refuses to overwrite other local changes. But it would quietly undo a deletion, and remove staged files
    # from a folder that becomes a file.
    deleted = fields(git("diff-files", "-z", "--name-only", "--diff-filter=D"))
    staged = fields(git("diff-index", "--cached", "-z", "--name-only", "HEAD"))
    for path in (*deleted, *staged):
        folders = {path[:slash] for slash in range(len(path)) if path[slash : slash + 1] == b"/"}
        if paths & folders or (path in paths and path in deleted):
            raise EnvironmentFault(
                f"The merge overlaps your change to {readable(path)} in {checkout}. Commit or undo it, and merge again."
            )
    # A fast-forward is no compare-and-swap: it would also bring back a commit that the user has just reset away.
    if os.fsdecode(git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")).split() != [onto, f"refs/heads/{branch}"]:
        raise TargetMoved
    git("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", candidate)


def local_changes(repository: Repository, checkout: Path) -> list[str]:
    """The files in a user's checkout that differ from its commit, or are neither tracked nor ignored."""
    listed = run_git(
        *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"),
        cwd=checkout,
        own_settings=_switched_off(_untrusted_filters(repository)),
        deadline_s=repository.deadline_s,
    )
    return [readable(entry[3:]) for entry in fields(listed)]


def _switched_off(filters: set[str]) -> dict[str, str]:
    return {f"filter.{name}.{key}": "" for name in filters for key in ("clean", "smudge", "process", "required")}


def _untrusted_filters(repository: Repository) -> set[str]:
    listed = repository.ask("config", "-z", "--get-regexp", r"^filter\..*\.(clean|smudge|process)$") or ""
    drivers = (entry.partition("\n") for entry in listed.split("\0") if entry)
    return {
        key.removeprefix("filter.").rpartition(".")[0]
        for key, _, command in drivers
        if command and not _TRUSTED_FILTER.match(command)
    }
