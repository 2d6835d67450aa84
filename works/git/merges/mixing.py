"""Builds a tree or a commit that mixes the files of two commits, without a worktree."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from works.git.command import fields
from works.git.repository import Repository

# A file's mode and blob, or None if it is absent.
Entry = tuple[str, str] | None


@dataclass(frozen=True)
class ChangedEntry:
    path: str
    old: Entry
    new: Entry


def differences(repository: Repository, old: str, new: str) -> list[ChangedEntry]:
    """The paths that differ. A renamed file is one deleted and one added."""
    listed = fields(repository.run("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new))
    found = []
    for meta, path in zip(listed[::2], listed[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, status = meta[1:].decode().split()
        before, after = None if status == "A" else (old_mode, old_blob), None if status == "D" else (new_mode, new_blob)
        found.append(ChangedEntry(os.fsdecode(path), before, after))
    return found


def store_file(repository: Repository, content: bytes, *, executable: bool = False) -> Entry:
    mode = "100755" if executable else "100644"
    return mode, repository.run("hash-object", "-w", "--stdin", stdin=content).decode().strip()


def commit_with(repository: Repository, sha: str, entries: Mapping[str, Entry], message: str) -> str:
    """A child of `sha` with these entries in place of its own. No ref points to it, so Git will collect it."""
    return repository.commit(replace_entries(repository, sha, entries), parents=[sha], message=message)


def replace_entries(repository: Repository, sha: str, entries: Mapping[str, Entry]) -> str:
    """The tree of `sha`, which is a commit or a tree, with these entries in place of its own."""
    absent = ("0", "0" * len(sha))
    lines = b"".join(os.fsencode(f"{' '.join(entry or absent)}\t{path}\0") for path, entry in entries.items())
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index")), "GIT_WORK_TREE": folder}
        repository.run("read-tree", sha, env=env)
        repository.run("update-index", "-z", "--index-info", stdin=lines, env=env)
        return repository.run("write-tree", "--missing-ok", env=env).decode().strip()
