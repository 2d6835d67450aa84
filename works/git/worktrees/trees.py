"""Builds a tree from a commit and new contents for some of its files, without writing to the worktree."""

from collections.abc import Iterable, Mapping

from works.git.command import fields, readable
from works.git.worktrees.sandboxed import SandboxedGit
from works.git.worktrees.worktree import Worktree


def tree_with(worktree: Worktree, head: str, files: Mapping[str, tuple[bytes, bool] | None]) -> str:
    """Return `head`'s tree with `files` applied: (content, is executable), or None to delete. Git's filters apply."""
    with worktree.git() as git:
        git.start_from(head)
        if deleted := b"".join(path.encode() + b"\0" for path, file in files.items() if file is None):
            git.run("update-index", "--force-remove", "-z", "--stdin", stdin=deleted)
        entries, verbatim = [], _stored_with_crlf(git, files)
        for path, file in files.items():
            if file:
                filters = "--no-filters" if path in verbatim else f"--path={path}"
                blob = git.run("hash-object", "-w", "--stdin", filters, stdin=file[0]).decode().strip()
                entries += ["--cacheinfo", f"{'100755' if file[1] else '100644'},{blob},{path}"]
        git.run("update-index", "--add", *entries)
        return git.export_tree(known=head)


def _stored_with_crlf(git: SandboxedGit, paths: Iterable[str]) -> set[str]:
    """The paths stored with CRLF. `git add` keeps their line endings, but `hash-object` would convert them."""
    specs = [f":(literal,attr:!filter !working-tree-encoding){path}" for path in paths]
    entries = (readable(entry).split("\t", 1) for entry in fields(git.run("ls-files", "--eol", "-z", "--", *specs)))
    return {path for ends, path in entries if ends.startswith(("i/crlf", "i/mixed"))}
