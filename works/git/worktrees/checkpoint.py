"""Commits a worktree's changes: to its branch, or to a side ref if they are to be reverted."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from works.errors import EnvironmentFault
from works.git.changes import changes_between
from works.git.command import GitError, fields, readable
from works.git.remote import fetch_missing_objects
from works.git.worktrees.sandboxed import SandboxedGit
from works.git.worktrees.worktree import Worktree

# A file's blob in the commit, and in the tree. All zeros means that it is absent.
Edit = tuple[str, str]

_UNTRACKED = ("ls-files", "--others", "--exclude-standard", "--killed")


@dataclass(frozen=True)
class LeftOut:
    """Files in the worktree that checkpoints leave out."""

    # Copied from the user's checkout, or a check's report: never committed.
    copied: Collection[str] = ()
    # The edit that setup made to each path. Exactly that edit is not committed; any other is.
    generated: Mapping[str, Edit] = field(default_factory=dict)


@dataclass(frozen=True)
class Snapshot:
    worktree: Worktree
    git: SandboxedGit
    head: str
    changed: dict[str, Edit]

    @property
    def names(self) -> list[str]:
        return [readable(os.fsencode(path)) for path in self.changed]

    def uncommitted_files(self) -> list[str]:
        """The files that are ignored or left out. A folder with only such files is one entry."""
        return [readable(path) for path in fields(self.git.run("ls-files", "-z", "--others", "--directory"))]

    def checkpoint(self, message: str) -> str:
        """Commit to the branch, and return its tip."""
        sha = self.head
        if self.changed:
            self.worktree.require_sole_checkout()
            sha = self._commit(message)
            self.worktree.repository.set_ref(self.worktree.ref, sha, expected=self.head)
        self.git.install_index()
        return sha

    def commit_and_revert(self, ref: str, message: str) -> None:
        """Commit the changes to `ref`, then revert them in the worktree."""
        self.keep(ref, message)
        self.restore_paths(self.changed, self.head)
        self.git.install_index()

    def reset_to(self, sha: str) -> None:
        """Move the files and the branch to `sha`, discarding the changes."""
        self.git.run("read-tree", "-u", "--reset", sha)
        self.worktree.repository.set_ref(self.worktree.ref, sha, expected=self.head)
        self.git.install_index()

    def keep(self, ref: str, message: str) -> str:
        """Commit to `ref`, and leave the files as they are."""
        self.worktree.repository.set_ref(ref, sha := self._commit(message), expected="")
        return sha

    def restore_paths(self, paths: Iterable[str], sha: str) -> None:
        """Restore `paths` from the commit `sha`, discarding their current contents."""
        _restore(self.git, sha, paths)

    def _commit(self, message: str) -> str:
        tree = self.git.export_tree(known=self.head)
        return self.worktree.repository.commit(tree, parents=[self.head], message=message)


@contextmanager
def snapshot(worktree: Worktree, recorded: str, left_out: LeftOut) -> Iterator[Snapshot]:
    """Stage the whole tree against the branch's tip. Any failure raises: it is never read as "no changes".

    `recorded` is the commit that the tree was last known to be at.
    """
    tip = worktree.tip(recorded)
    worktree.verify()
    lock = worktree.git_dir / "index.lock"
    if lock.exists():
        raise EnvironmentFault(
            f"The worktree's files cannot be saved while {lock} exists. "
            "If no Git command is running there, delete that file, then retry."
        )
    with worktree.git() as git:
        changed = _stage(git, recorded, left_out)
        if tip != recorded:
            # The branch was advanced from elsewhere. Update the files that are merely behind, or they would undo that.
            fetch_missing_objects(git.repository, tip)
            ahead = {os.fsdecode(path) for c in changes_between(git.repository, recorded, tip) for path in c.raw_paths}
            _restore(git, tip, ahead - set(changed))
            changed = _stage(git, tip, left_out)
        yield Snapshot(worktree, git, tip, changed)


def _restore(git: SandboxedGit, sha: str, paths: Iterable[str]) -> None:
    if listed := b"".join(b":(literal)" + os.fsencode(path) + b"\0" for path in paths):
        flags = (f"--source={sha}", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
        git.run("restore", *flags, stdin=listed)


def _stage(git: SandboxedGit, head: str, left_out: LeftOut) -> dict[str, Edit]:
    listed = fields(_add_all(git, head))
    changed, to_unstage = {}, b""
    for meta, raw_path in zip(listed[::2], listed[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = meta[1:].decode().split()
        path = os.fsdecode(raw_path)
        # A submodule's new commit exists only in this worktree, so it is saved as a patch instead.
        is_submodule = old_mode == new_mode == "160000"
        if is_submodule or path in left_out.copied or left_out.generated.get(path) == (old_blob, new_blob):
            to_unstage += f"{old_mode} {old_blob}\t".encode() + raw_path + b"\0"
        else:
            changed[path] = (old_blob, new_blob)
    if to_unstage:
        git.run("update-index", "-z", "--index-info", stdin=to_unstage)
    return changed


def _add_all(git: SandboxedGit, head: str) -> bytes:
    """Stage everything, and return the raw diff against `head`. The usual, fast path starts only one sandbox."""
    add = ("add", "--all")
    compare = ("diff-index", "--cached", "--raw", "-z", "--no-renames", "--ignore-submodules=none", head)
    list_new = f'new=$({git.line(*_UNTRACKED)}) && printf "%s\\n" "$new"'
    # Skip `add` if nothing changed: it rehashes every file as new as the index, which after a checkout can be all.
    is_clean = f'[ -z "$new" ] && {git.line("diff-files", "--quiet", "--ignore-submodules=dirty")}'
    with suppress(GitError):
        outputs = git.start_from(head, list_new, f"{is_clean} || {{ {git.line(*add)} && {git.line(*compare)}; }}")
        # A nested repository is listed as a folder, in quotes if its name is unusual.
        if outputs and not re.search(rb'/"?\n', outputs[0]):
            return outputs[-1]
    git.index.unlink(missing_ok=True)
    git.start_from(head)
    _open_nested_repositories(git, head)
    git.run(*add)
    return git.run(*compare)


def _open_nested_repositories(git: SandboxedGit, head: str) -> None:
    """Make Git treat nested repositories as plain folders, by adding an index entry below each.

    The entry names a file that does not exist, so `git add` drops it again.
    """
    opened: set[bytes] = set()
    while nested := {path for path in fields(git.run(*_UNTRACKED, "-z")) if path.endswith(b"/")} - opened:
        opened |= nested
        entries = b"".join(b"100644 %s\t%s.agentbox-absent\0" % (head.encode(), path) for path in nested)
        git.run("update-index", "-z", "--index-info", stdin=entries)
