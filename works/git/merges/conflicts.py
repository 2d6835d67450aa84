"""Makes sure that every conflict has conflict markers, and finds the markers that are still unresolved."""

import os
import re
import shlex
from pathlib import Path

from works.git.command import fields, readable
from works.git.merges.merging import Merge
from works.git.merges.mixing import replace_entries, store_file
from works.git.repository import Repository
from works.system import files

# Holds the markers of a conflict that belongs to no one file.
NOTE = b"MERGE_CONFLICT.txt"
_FOLDER = "040000"
_MARKER = "^(<{7,}|>{7,}) [0-9a-f]{40}"


def tree_with_markers(repository: Repository, merge: Merge, *, head: str, tip: str) -> str:
    """The merge's tree, with a placeholder for each conflicting file in which Git wrote no markers.

    Git leaves one side's version of a binary, deleted, renamed or linked file, which would pass for a resolution.
    """
    if merge.is_clean:
        return merge.tree
    marked, entries = with_conflict_markers(repository, merge.tree, merge.conflicts), {}
    # Markers inside an LFS pointer would be stored as the file's content.
    pointers = repository.read_files(merge.tree, marked)
    marked = [path for path in marked if not pointers.get(path, b"").startswith(b"version https://git-lfs")]
    for path, mode in (merge.modes or {NOTE: b"100644"}).items():
        # Only the target can move a submodule, so there is nothing to choose.
        if readable(path) not in marked and mode != b"160000":
            text = _placeholder(repository, merge, path, head=head, tip=tip)
            entries[os.fsdecode(path)] = store_file(repository, text.encode(), executable=mode == b"100755")
    return replace_entries(repository, merge.tree, entries) if entries else merge.tree


def _placeholder(repository: Repository, merge: Merge, path: bytes, *, head: str, tip: str) -> str:
    def side(whose: str, sha: str, stage: int) -> str:
        take, name = f"To take the version that {whose.lower()} has:", readable(path)
        if repository.modes(sha, [os.fsdecode(path)]).get(os.fsdecode(path), _FOLDER) != _FOLDER:
            return f"{take} git restore --source={sha} -- {shlex.quote(f':(top,literal){name}')}"
        # Git has moved that side's file here, because its folder was renamed or its name is taken.
        if blob := merge.blobs.get((path, stage)):
            return f'{take} git cat-file blob {blob} > "$(git rev-parse --show-toplevel)"/{shlex.quote(name)}'
        return f"{whose} has no file at this path. To follow it, delete this file."

    lines = [
        f"<<<<<<< {head}",
        "This text stands in for a conflict that Git cannot mark line by line. Choose a side, or write a new version.",
        *(readable(text) for paths, text in merge.messages if path in paths or not merge.modes),
        side("This branch", head, 2),
        "=======",
        side("The target", tip, 3),
        f">>>>>>> {tip}",
    ]
    return "\n".join(lines) + "\n"


def with_conflict_markers(
    repository: Repository, sha: str, paths: list[str], checkout: Path | None = None
) -> list[str]:
    """Which of `paths` have conflict markers in `sha`, or in `checkout`: a filter may have encrypted the commit's."""
    if not paths:
        return []
    # A name that is not UTF-8 is recorded with escapes, which Git would not find.
    is_exact = len(paths) < 1000 and not any("\\" in path for path in paths)
    only = [f":(literal){path}" for path in paths] if is_exact and "." not in paths else []
    found = repository.ask("grep", "-z", "-l", "-a", "-E", "-e", _MARKER, sha, "--", *only) or ""
    marked = [readable(entry).removeprefix(f"{sha}:") for entry in fields(os.fsencode(found))]
    marked += [path for path in paths if checkout and path not in marked and _has_marker(checkout, path)]
    return [path for path in marked if path in paths or "." in paths]


def _has_marker(checkout: Path, path: str) -> bool:
    if not files.is_plain_file_inside(checkout, path):
        return False
    with (checkout / path).open("rb") as file:
        return bool(re.search(_MARKER.encode(), file.read(16 << 20), re.MULTILINE))
