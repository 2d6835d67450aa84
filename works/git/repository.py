"""Refs, commits and objects of a repository. Nothing here reads or writes a checkout's files."""

import io
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from works.errors import EnvironmentFault
from works.git.command import DEADLINE_S, GitError, fields, readable, run_git
from works.masking import without_credentials


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str


def _name_clash_message(ref: str) -> str:
    name = ref.removeprefix("refs/heads/")
    rename = (
        f"git update-ref {ref}-old {ref} && git update-ref -d {ref}"
        if name == ref
        else f"git branch -m {name} {name}-old"
    )
    return f"Git cannot have both {name} and Agent-Box's {name}/... Rename it with `{rename}`, then retry."


@dataclass(frozen=True)
class Repository:
    git_dir: Path
    deadline_s: int = DEADLINE_S

    def run(self, *args: str, stdin: bytes | IO[bytes] = b"", env: dict[str, str] | None = None) -> bytes:
        if not (self.git_dir / "HEAD").exists():
            raise EnvironmentFault(
                f"The repository is no longer at {self.git_dir}. "
                "Move it back, or set the Project's path to where it is now, then retry."
            )
        return run_git(*args, git_dir=self.git_dir, stdin=stdin, env=env, deadline_s=self.deadline_s)

    def ask(self, *args: str) -> str | None:
        """Run a query and return its output, or None if it exits with status 1 ("no" or "not found")."""
        try:
            return os.fsdecode(self.run(*args)).removesuffix("\n")
        except GitError as error:
            if error.status == 1:
                return None
            raise

    def resolve(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def branch_tip(self, branch: str) -> str | None:
        return self.resolve(f"refs/heads/{branch}")

    def resolve_base(self, base: str) -> str | None:
        """Resolve `base` to a commit, preferring a branch to a tag of the same name."""
        return self.branch_tip(base) or self.resolve(base)

    def tree_of(self, sha: str) -> str:
        return self.run("rev-parse", f"{sha}^{{tree}}").decode().strip()

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", ancestor, descendant) is not None

    def contains(self, tip: str, sha: str) -> bool:
        """Whether `sha` still exists and is in the history of `tip`."""
        return bool(self.resolve(sha)) and self.is_ancestor(sha, tip)

    def config(self, name: str) -> str | None:
        return self.ask("config", "--get", name)

    def push_address(self) -> str:
        """Where a push to `origin` goes. Empty if there is no such remote."""
        addresses = (self.ask("config", "--get-all", f"remote.origin.{key}") for key in ("pushurl", "url"))
        return without_credentials(" ".join(next(filter(None, addresses), "").splitlines()))

    def set_ref(self, ref: str, sha: str, *, expected: str) -> None:
        """Compare and swap. An empty `expected` means that the ref must not exist."""
        try:
            self.run("update-ref", "-m", "agentbox", ref, sha, expected, env=self._identity())
        except GitError as error:
            if other := re.search(r"'(refs/\S+)' exists; cannot create", error.detail):
                raise EnvironmentFault(_name_clash_message(other[1])) from error
            raise

    def require_free_names(self) -> None:
        """Raise if a ref is named `agentbox`, since Git could then create no ref under `agentbox/`."""
        listed = self.run("for-each-ref", "--format=%(refname)", "refs/heads/agentbo[x]", "refs/agentbo[x]")
        for ref in readable(listed).split():
            raise EnvironmentFault(_name_clash_message(ref))

    def delete_ref(self, ref: str) -> None:
        if self.resolve(ref):
            self.run("update-ref", "-d", ref)

    def commit(self, tree: str, *, parents: list[str], message: str, as_user: bool = False) -> str:
        """Create a commit object. It is signed only with `as_user`, and only if the user's config says so."""
        sign = as_user and self.ask("config", "--type=bool", "--get", "commit.gpgSign") == "true"
        ancestry = [part for parent in parents for part in ("-p", parent)]
        arguments = ("commit-tree", "--gpg-sign" if sign else "--no-gpg-sign", *ancestry, tree)
        return self.run(*arguments, stdin=message.encode(), env=self._identity()).decode().strip()

    def commit_object(self, sha: str) -> bytes:
        return self.run("cat-file", "commit", sha)

    def commits(self, base: str, head: str, *, limit: int) -> list[Commit]:
        """The newest `limit` commits in `base..head`, oldest first. An empty `base` means the whole history."""
        span = f"{base}..{head}" if base else head
        log = self.run("log", "-z", "--format=%H %s", "--reverse", f"--max-count={limit}", span, "--")
        return [Commit(*readable(entry).split(" ", 1)) for entry in fields(log)]

    def read_file(self, sha: str, path: str) -> bytes | None:
        """Read a file at a commit. Symlinks resolve only within the commit, so they cannot reach files on disk."""
        return self.read_files(sha, [path]).get(path)

    def read_files(self, sha: str, paths: list[str]) -> dict[str, bytes]:
        """Read several files at a commit, omitting paths that are missing or are not files."""
        askable = [path for path in paths if "\n" not in path]
        asked = b"".join(os.fsencode(f"{sha}:{path}\n") for path in askable)
        answers, found = io.BytesIO(self.run("cat-file", "--batch", "--follow-symlinks", stdin=asked)), {}
        for path in askable:
            # "NAME missing" has nothing after it. Every other answer ends with the size of what follows.
            *what, size = answers.readline().split()
            content = answers.read(int(size) + 1)[:-1] if size.isdigit() else None
            if content is not None and what[1:] == [b"blob"]:
                found[path] = content
        return found

    def paths(self, sha: str) -> list[str]:
        return [os.fsdecode(path) for path in fields(self.run("ls-tree", "-r", "-z", "--name-only", sha))]

    def gitlinks(self, sha: str) -> dict[str, str]:
        """The path and commit of each submodule."""
        entries = (entry.split(b"\t", 1) for entry in fields(self.run("ls-tree", "-r", "-d", "-z", sha)))
        return {os.fsdecode(path): meta.split()[2].decode() for meta, path in entries if meta.startswith(b"160000")}

    def modes(self, sha: str, paths: list[str]) -> dict[str, str]:
        """The mode of each of these files and folders that the commit has."""
        listed = self.run("ls-tree", "-t", "-z", sha, "--", *paths, env={"GIT_LITERAL_PATHSPECS": "1"})
        entries = (entry.split(b"\t", 1) for entry in fields(listed))
        return {os.fsdecode(path): meta.split()[0].decode() for meta, path in entries}

    def tag(self, name: str, sha: str, message: str) -> None:
        """Create an annotated tag, signed if the user's config says so. Fails if the tag exists."""
        self.run("tag", "--annotate", "--file=-", "--", name, sha, stdin=message.encode(), env=self._identity())

    def checkouts_of(self, branch: str) -> list[Path]:
        """The worktrees that have `branch` checked out."""
        checkouts, path = [], b""
        for line in fields(self.run("worktree", "list", "--porcelain", "-z")):
            if line.startswith(b"worktree "):
                path = line.removeprefix(b"worktree ")
            elif line == os.fsencode(f"branch refs/heads/{branch}"):
                checkouts.append(Path(os.fsdecode(path)))
        return checkouts

    def _identity(self) -> dict[str, str]:
        found = self.ask("config", "-z", "--get-regexp", r"^user\.(name|email)$") or ""
        user = dict(entry.partition("\n")[::2] for entry in found.split("\0"))
        name, email = user.get("user.name") or "Agent-Box", user.get("user.email") or "agentbox@localhost"
        return {
            f"GIT_{who}_{what}": value
            for who in ("AUTHOR", "COMMITTER")
            for what, value in (("NAME", name), ("EMAIL", email))
        }
