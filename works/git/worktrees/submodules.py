"""Checks submodules out in a worktree, and finds edits inside them."""

import os
from pathlib import Path

from works.git.command import GitError, fields
from works.git.repository import Repository
from works.git.worktrees.sandboxed import sandboxed_git
from works.git.worktrees.worktree import Worktree


def _declared(repository: Repository, sha: str) -> dict[str, dict[str, str]]:
    """The settings in .gitmodules, by submodule name."""
    if repository.read_file(sha, ".gitmodules") is None:
        return {}
    modules: dict[str, dict[str, str]] = {}
    for entry in fields(repository.run("config", "-z", "--list", f"--blob={sha}:.gitmodules")):
        key, _, value = os.fsdecode(entry).partition("\n")
        name, _, setting = key.removeprefix("submodule.").rpartition(".")
        modules.setdefault(name, {})[setting] = value
    return modules


def check_out_submodules(worktree: Worktree, *, base: str, head: str, checkout: Path) -> None:
    """Clone the submodules, preferring the user's local copies, which need neither network nor credentials.

    The URLs come from `base`: an agent may have rewritten the ones in `head`.
    """
    repository = worktree.repository
    present = repository.gitlinks(head)
    for name, module in _declared(repository, base).items():
        path = module.get("path", "")
        if path not in present:
            continue
        url = repository.config(f"submodule.{name}.url") or module.get("url", "")
        if url.startswith(("./", "../")):
            url = _resolve_relative(repository.config("remote.origin.url") or str(checkout), url)
        own_copies = (repository.git_dir / "modules" / name, checkout / path / ".git")
        source = next(
            (str(copy) for copy in own_copies if copy.is_dir() and Repository(copy).resolve(present[path])), url
        )
        settings = {
            f"submodule.{name}.url": source,
            f"submodule.{name}.active": "true",
            "protocol.file.allow": "always",
        }
        modules = worktree.git_dir / "modules"
        modules.mkdir(exist_ok=True)
        flags = [part for key, value in settings.items() for part in ("-c", f"{key}={value}")]
        update = ["submodule", "update", "--init", "--recursive", "--checkout", "--", f":(literal){path}"]
        local = [Path(source.removeprefix("file://"))] if source.startswith(("/", "file://")) else []
        try:
            with worktree.git() as git:
                git.run_in_place(*flags, *update, name="submodule", readable_paths=local, writable_paths=[modules])
        except GitError as error:
            error.detail += (
                f"\nThe submodule {path} is missing. "
                f"Run `git submodule update --init --recursive` in {checkout}, then retry."
            )
            raise


def _resolve_relative(origin: str, url: str) -> str:
    origin = origin.rstrip("/").removesuffix("/.")
    url = url.removeprefix("./")
    while url.startswith("../"):
        origin, url = origin.rpartition("/")[0], url.removeprefix("../")
    return f"{origin}/{url}"


def submodule_edits(worktree: Worktree, head: str) -> dict[str, bytes]:
    """A patch for each submodule, at any depth, whose files differ from the commit that is recorded for it."""
    return _edits(worktree, worktree.repository, worktree.git_dir, head, "")


def _edits(worktree: Worktree, parent: Repository, parent_git_dir: Path, head: str, prefix: str) -> dict[str, bytes]:
    gitlinks = parent.gitlinks(head)
    names = {module.get("path"): name for name, module in _declared(parent, head).items()} if gitlinks else {}
    patches: dict[str, bytes] = {}
    for path, sha in gitlinks.items():
        tree = worktree.path / prefix / path
        if tree.resolve() != tree or not tree.is_dir() or not any(tree.iterdir()):
            continue
        git_dir = (parent_git_dir / "modules" / names.get(path, path)).resolve()
        cloned = git_dir.is_relative_to(worktree.git_dir) and (git_dir / "HEAD").exists()
        # Files in a submodule that was never cloned are all new, and are compared with nothing.
        repository = Repository(git_dir) if cloned else worktree.repository
        with sandboxed_git(
            repository,
            git_dir=git_dir if cloned else worktree.git_dir,
            tree=tree,
            scratch_root=worktree.folder.scratch,
            confine=worktree.confine,
        ) as git:
            if cloned:
                git.start_from(sha)
            before = git.run("write-tree").decode().strip()
            git.run("add", "--all")
            if patch := git.run("diff-index", "--cached", "--binary", "-p", before):
                patches[prefix + path] = patch
        if cloned:
            patches |= _edits(worktree, repository, git_dir, sha, f"{prefix}{path}/")
    return patches
