"""Pushes to origin and fetches from it. No other module does either."""

import os
import re
import time
from pathlib import Path

from works.errors import EnvironmentFault
from works.git.command import GitError, readable, run_git
from works.git.repository import Repository
from works.masking import without_credentials

DEADLINE_S = 15 * 60
FETCH_DEADLINE_S = 5 * 60
ASK_DEADLINE_S = 30


def fetched_ref(branch: str) -> str:
    """The private ref to fetch into. Moving the user's remote-tracking refs would defeat their --force-with-lease."""
    return f"refs/agentbox/origin/{branch}"


def fetch(checkout: Path, branch: str) -> None:
    only_this = ("--no-tags", "--no-write-fetch-head", "--refmap=", "--recurse-submodules=no", "--no-prune")
    refspec = f"+refs/heads/{branch}:{fetched_ref(branch)}"
    for tries_left in (2, 1, 0):
        try:
            run_git("fetch", "--quiet", *only_this, "origin", refspec, cwd=checkout, deadline_s=FETCH_DEADLINE_S)
            return
        except GitError as error:
            # Another of our fetches may be moving the same ref.
            if not tries_left or "agentbox/origin" not in error.detail:
                raise EnvironmentFault(without_credentials(error.detail)) from error
            time.sleep(0.2)


def fetch_missing_objects(repository: Repository, sha: str) -> None:
    """Complete a commit's files in a partial clone. The sandbox has no credentials, and keeps nothing it fetches."""
    promisors = repository.ask("config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$") or ""
    remotes = re.findall(r"^remote\.(.*)\.promisor true$", promisors, re.MULTILINE)
    only_these = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin")
    # Twice, since missing folders hide the files in them.
    for remote in remotes[:1] * 2:
        listed = repository.run("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", sha)
        if not (missing := re.findall(rb"^\?(\w+\n)", listed, re.MULTILINE)):
            return
        try:
            run_git(
                *("fetch", "--quiet", *only_these, "--", remote),
                git_dir=repository.git_dir,
                stdin=b"".join(missing),
                own_settings={"fetch.negotiationAlgorithm": "noop"},
                deadline_s=DEADLINE_S,
            )
        except GitError as error:
            raise EnvironmentFault(
                f"This is a partial clone, and the files of {sha[:12]} could not be fetched from {remote}. Make "
                f"`git fetch {remote}` work without a prompt, then retry. {without_credentials(error.detail)}"
            ) from error


def commits_on_origin(checkout: Path, *, branch: str, tag: str) -> tuple[str, str]:
    """Ask origin for the commits of a branch and a tag, without fetching. Each is "" if origin lacks it."""
    refs = (f"refs/heads/{branch}", f"refs/tags/{tag}", f"refs/tags/{tag}^{{}}")
    try:
        # Pushes may go to another address than fetches.
        address = os.fsdecode(run_git("remote", "get-url", "--push", "origin", cwd=checkout)).strip()
        listed = readable(run_git("ls-remote", "--", address, *refs, cwd=checkout, deadline_s=ASK_DEADLINE_S))
    except GitError as error:
        raise EnvironmentFault(without_credentials(error.detail)) from error
    found = {ref: sha for sha, ref in (line.split("\t") for line in listed.splitlines())}
    return found.get(refs[0], ""), found.get(refs[2]) or found.get(refs[1], "")


def unpushed_commits(repository: Repository, sha: str, branch: str) -> list[str]:
    """Up to five commits in `sha`'s history that are on no branch of origin, nor rebased onto its `branch`."""

    def listed(*span: str) -> list[str]:
        return readable(repository.run("log", "--format=%h %s", "--no-merges", *span, "--")).splitlines()

    on_no_branch = set(listed(sha, "--not", "--remotes=origin", fetched_ref(branch)))
    return [
        line
        for line in listed("--cherry-pick", "--right-only", f"{fetched_ref(branch)}...{sha}")
        if line in on_no_branch
    ][:5]


def push(repository: Repository, checkout: Path, *, sha: str, branch: str = "", tag: str = "") -> None:
    """Push exactly this commit and tag, atomically and never by force, whatever the user's config says."""
    refs = [f"{sha}:refs/heads/{branch}"] if branch else []
    refs += [f"refs/tags/{tag}:refs/tags/{tag}"] if tag else []
    only_these = ("--atomic", "--no-force", "--no-follow-tags", "--recurse-submodules=no")
    try:
        # Git LFS uploads from a hook, and hooks are off.
        if (repository.git_dir / "lfs" / "objects").is_dir():
            run_git("lfs", "push", "origin", sha, cwd=checkout, deadline_s=DEADLINE_S)
        run_git("push", "--quiet", *only_these, "origin", *refs, cwd=checkout, deadline_s=DEADLINE_S)
    except GitError as error:
        raise EnvironmentFault(without_credentials(error.detail)) from error
