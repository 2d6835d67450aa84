"""Moves the bulk of what a command wrote out of a worktree, so that no commit puts it into the user's repository."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from works.git.command import fields
from works.git.worktrees.worktree import Worktree
from works.system import files

# No source file that an agent writes is larger.
LARGE_FILE_BYTES = 1 << 20


def set_aside_bulk(worktree: Worktree, head: str, *, since: float, keep_bytes: int, to: Path) -> list[str]:
    """Move unignored files that changed after `since` into `to`, until `keep_bytes` are left. Returns the moved paths.

    A tracked file is then restored as it is in `head`.
    """
    with worktree.git() as git:
        git.start_from(head)
        listed = fields(git.run("ls-files", "-z", "--others", "--modified", "--exclude-standard"))
        found = {path: (worktree.path / path).stat() for path in _plain_files(worktree.path, listed)}
        sizes = {
            path: max(each.st_size, 512 * each.st_blocks) for path, each in found.items() if each.st_ctime >= since
        }
        if not (moved := bulk_among(sizes, keep_bytes)):
            return []
        tracked = set(fields(git.run("ls-files", "-z"))) & set(map(os.fsencode, moved))
        for path in moved:
            (to / path).parent.mkdir(parents=True, exist_ok=True)
            (worktree.path / path).rename(to / path)
        if tracked:
            git.run("checkout-index", "-z", "--stdin", stdin=b"".join(path + b"\0" for path in tracked))
    return moved


def bulk_among(sizes: Mapping[str, int], keep_bytes: int) -> list[str]:
    """Choose files until at most `keep_bytes` are left: large files first, then the files of the fullest folders."""

    def group(path: str) -> str:
        return path if sizes[path] > LARGE_FILE_BYTES else f"{PurePosixPath(path).parent}/"

    groups: Counter[str] = Counter()
    for path, size in sizes.items():
        groups[group(path)] += size
    chosen, left = set(), groups.total()
    for name in sorted(groups, key=lambda name: (name.endswith("/"), -groups[name])):
        if left > keep_bytes:
            chosen.add(name)
            left -= groups[name]
    return sorted((path for path in sizes if group(path) in chosen), key=lambda path: (-sizes[path], path))


def _plain_files(tree: Path, listed: list[bytes]) -> Iterator[str]:
    for entry in map(os.fsdecode, listed):
        paths = [entry]
        # Git lists a nested repository as a folder, but a checkpoint commits its files.
        if entry.endswith("/"):
            below = (path.relative_to(tree) for path in (tree / entry).rglob("*"))
            paths = [str(path) for path in below if ".git" not in path.parts]
        yield from (path for path in paths if not os.path.isabs(path) and files.is_plain_file_inside(tree, path))
