"""Builds merges in the object database, without any checkout."""

import re
import tempfile
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

from works.git.command import GitError, readable, run_git
from works.git.repository import Repository
from works.system import files

_CUSTOM_DRIVER = re.compile(rb"(?<=[\s\"])merge=(?!(?:text|binary|union)(?!\S))\S*")


@dataclass(frozen=True)
class Merge:
    """With conflicts, `tree` holds Git's markers where it can write them, and elsewhere one side's file."""

    tree: str
    # The mode that each conflicting file has on one of the sides.
    modes: dict[bytes, bytes] = field(default_factory=dict)
    # For each conflict, its paths and Git's message.
    messages: list[tuple[list[bytes], bytes]] = field(default_factory=list)
    is_clean: bool = True
    # By path and stage, where 2 is `ours` and 3 is `theirs`.
    blobs: dict[tuple[bytes, int], str] = field(default_factory=dict)

    @property
    def conflicts(self) -> list[str]:
        # Some conflicts, such as over a renamed folder, belong to no one file.
        return [] if self.is_clean else [readable(path) for path in self.modes] or ["."]


def merge_commits(repository: Repository, *, ours: str, theirs: str) -> Merge:
    """Merge as `git merge theirs` would in a checkout of `ours`, but run no driver that .gitattributes names."""
    with tempfile.TemporaryDirectory() as folder:
        # Git reads attributes from the working tree, so it gets one with nothing else in it.
        wanted = [path for path in repository.paths(ours) if path.rpartition("/")[2] == ".gitattributes"]
        for path, rules in repository.read_files(ours, [path for path in wanted if "../" not in path]).items():
            files.clear_path(Path(folder), path.lstrip("/")).write_bytes(_CUSTOM_DRIVER.sub(b"!merge", rules))
        try:
            output = run_git(
                *("merge-tree", "--write-tree", "-z", ours, theirs),
                cwd=Path(folder),
                env={"GIT_DIR": str(repository.git_dir), "GIT_WORK_TREE": folder},
                # Renormalising would run filters.
                own_settings={"merge.renormalize": "false"},
                deadline_s=repository.deadline_s,
            )
        except GitError as error:
            if error.status != 1 or not error.output:
                raise
            return _with_conflicts(error.output)
    return Merge(output.partition(b"\0")[0].decode())


def _with_conflicts(output: bytes) -> Merge:
    entries = iter(output.split(b"\0"))
    tree = next(entries).decode()
    staged = [(path, *meta.split()) for meta, path in (entry.split(b"\t", 1) for entry in takewhile(bool, entries))]
    modes = {path: mode for path, mode, _, _ in staged}
    blobs = {(path, int(stage)): blob.decode() for path, _, blob, stage in staged}
    messages = []
    for count in takewhile(bytes.isdigit, entries):
        paths, kind, text = list(islice(entries, int(count))), next(entries), next(entries)
        messages += [(paths, text.strip())] if kind.startswith(b"CONFLICT") else []
    return Merge(tree, modes, messages, is_clean=False, blobs=blobs)


def with_parents(repository: Repository, sha: str, *, parents: list[str]) -> str:
    """A temporary commit with the files of `sha` and these parents, which changes the base that a merge uses."""
    return repository.commit(repository.tree_of(sha), parents=parents, message=f"Stands in for {sha}")


def first_commit_containing(repository: Repository, *, head: str, paths: list[str], since: str, tip: str) -> str | None:
    """Find the first commit in `since..tip` with all of `head`'s changes to `paths`: a merge, squash or rebase."""
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    listed = repository.run("rev-list", "--first-parent", "--reverse", f"{since}..{tip}", "--", *paths, env=literal)
    for sha in listed.decode().split():
        merge = merge_commits(repository, ours=sha, theirs=head)
        if not merge.conflicts and merge.tree == repository.tree_of(sha):
            return sha
    return None


def undo_between(repository: Repository, *, before: str, after: str, head: str) -> Merge:
    """Revert the changes from `before` to `after` on top of `head`."""
    undoing = with_parents(repository, before, parents=[after])
    return merge_commits(repository, ours=undoing, theirs=with_parents(repository, head, parents=[after]))
