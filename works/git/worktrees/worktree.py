"""Creates, verifies, repairs and removes a Work's linked worktree."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from works.errors import EnvironmentFault
from works.git.command import GitError, fields, readable, run_git
from works.git.remote import fetch_missing_objects
from works.git.repository import Repository
from works.git.worktrees.sandboxed import Confine, SandboxedGit, sandboxed_git
from works.home import WorkFolder
from works.system import files


@dataclass(frozen=True)
class Worktree:
    repository: Repository
    folder: WorkFolder
    branch: str
    confine: Confine
    # Held while deleting files, so that a worker that has lost its Job cannot delete those of the next worker.
    fence: Callable[[], AbstractContextManager[object]]

    @property
    def path(self) -> Path:
        return self.folder.tree

    @property
    def git_dir(self) -> Path:
        """The worktree's own Git folder. Derived from the Work's id, since an agent can rewrite the `.git` file."""
        return self.repository.git_dir / "worktrees" / f"agentbox-{self.folder.path.name}"

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"

    @property
    def _unfinished_marker(self) -> Path:
        """A marker file for a half-created or half-removed tree, whose missing files must not count as deletions."""
        return self.folder.path / "tree.unfinished"

    def exists(self) -> bool:
        return self.path.is_dir() and any(self.path.iterdir()) and not self._unfinished_marker.exists()

    def git(self) -> AbstractContextManager[SandboxedGit]:
        return sandboxed_git(
            self.repository,
            git_dir=self.git_dir,
            tree=self.path,
            scratch_root=self.folder.scratch,
            confine=self.confine,
        )

    def last_change_at(self) -> float:
        """When a file that Git does not ignore was last written, moved or deleted. Listing them runs no filter."""
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        try:
            listed = run_git(f"--work-tree={self.path}", *listing, git_dir=self.git_dir, deadline_s=10)
            paths = (self.path / os.fsdecode(name) for name in fields(listed))
            nearest = (next(filter(os.path.lexists, (path, *path.parents))) for path in paths)
            return max((path.lstat().st_ctime for path in nearest), default=0)
        except (GitError, OSError):
            # The files are changing at this moment.
            return time.time()

    def ignored_files(self) -> list[str]:
        """The ignored files, except those inside an ignored folder. Listing them runs no filter."""
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        listed = fields(run_git(f"--work-tree={self.path}", *listing, git_dir=self.git_dir))
        return [os.fsdecode(name) for name in listed if not name.endswith(b"/")]

    def tip(self, recorded: str) -> str:
        """The branch's tip, which must be `recorded` or a descendant of it. Recreates a deleted branch."""
        tip = self.repository.branch_tip(self.branch)
        if tip == recorded:
            return tip
        if not self.repository.resolve(recorded):
            raise EnvironmentFault(
                f"The repository at {self.repository.git_dir} lacks this Work's commit {recorded}. "
                "Fetch that commit, or set the Project's path to the repository that has it, then retry."
            )
        if tip is None:
            self.repository.set_ref(self.ref, recorded, expected="")
            return recorded
        if not self.repository.is_ancestor(recorded, tip):
            raise EnvironmentFault(
                f"The branch {self.branch} was moved to {tip[:12]}, which lacks this Work's commit {recorded[:12]}. "
                f"Merge that commit into it, or put it back with `git update-ref {self.ref} {recorded}`, then retry."
            )
        return tip

    def create(self) -> None:
        with self.fence():
            self._unfinished_marker.touch()
            files.remove(self.path)
            self.path.mkdir()
            self._register()
        fetch_missing_objects(self.repository, self.ref)
        has_lfs = any(self.repository.config(f"filter.lfs.{driver}") for driver in ("process", "smudge"))
        if has_lfs:
            (self.repository.git_dir / "lfs").mkdir(exist_ok=True)
        with self.git() as git:
            _, in_lfs = git.run_all(
                git.line("read-tree", "-u", "--reset", self.ref),
                git.line("ls-files", "-z", ":(attr:filter=lfs)"),
                name="read-tree",
            )
            if not has_lfs and (pointers := fields(in_lfs)):
                raise EnvironmentFault(
                    f"The repository keeps files such as {readable(pointers[0])} in Git LFS, which is not set up. "
                    "Install git-lfs, run `git lfs install`, then retry."
                )
            git.install_index()
        with self.fence():
            self._unfinished_marker.unlink()

    def verify(self) -> None:
        """Repair the links between tree and repository. Raises if the tree was switched to another branch."""
        if not (self.git_dir / "HEAD").exists():
            with self.fence():
                self._register()
        self._link()
        head = Repository(self.git_dir).ask("symbolic-ref", "--quiet", "HEAD")
        if head != self.ref:
            raise EnvironmentFault(
                f"The worktree {self.path} is on {head or 'a detached commit'}, not on {self.branch}. "
                f"Run `git switch {self.branch}` there, then retry."
            )

    def require_sole_checkout(self) -> None:
        """Raise if the branch is also checked out elsewhere, since moving it would affect that checkout."""
        for other in self.repository.checkouts_of(self.branch):
            if other != self.path:
                raise EnvironmentFault(
                    f"The branch {self.branch} is checked out in {other}. "
                    "Switch that checkout to another branch, then retry."
                )

    def mark_skip_worktree(self, paths: Sequence[Path], *, in_copy: Path) -> None:
        """Flag `paths` in a copy of the git dir, so that files which the sandbox hides don't show as deleted."""
        specs = [f":(literal){path.relative_to(self.path)}" for path in paths if path.exists()]
        if specs and (in_copy / "index").exists():
            # Against an empty folder, so that no file is read and no filter runs.
            with tempfile.TemporaryDirectory(dir=self.folder.scratch) as empty:
                env = {"GIT_INDEX_FILE": str(in_copy / "index"), "GIT_WORK_TREE": empty}
                tracked = self.repository.run("ls-files", "-z", "--", *specs, env=env)
                self.repository.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=tracked, env=env)

    def remove(self) -> None:
        """Delete the tree and its support folders. Avoids `git worktree prune`, which also drops the user's entries."""
        with self.fence():
            self._unfinished_marker.touch()
            folder = self.folder
            for path in (self.path, self.git_dir, folder.home, folder.agents, folder.scratch, folder.set_aside):
                files.remove(path)
            self._unfinished_marker.unlink()

    def _register(self) -> None:
        # Git names a worktree after its folder, so register an empty placeholder, then repoint it at the real tree.
        placeholder = self.folder.scratch / self.git_dir.name
        for tries_left in (2, 1, 0):
            files.remove(placeholder)
            files.remove(self.git_dir)
            try:
                self.require_sole_checkout()
                self.repository.run("worktree", "add", "--quiet", "--no-checkout", str(placeholder), self.branch)
                break
            except GitError:
                # Git fails if it reads the half-written entry of a worktree that is being added concurrently.
                if not tries_left:
                    raise
                time.sleep(0.2)
        self._link()
        files.remove(placeholder)

    def _link(self) -> None:
        links = {self.path / ".git": f"gitdir: {self.git_dir}\n", self.git_dir / "gitdir": f"{self.path / '.git'}\n"}
        for path, text in links.items():
            if path.is_dir() and not path.is_symlink():
                raise EnvironmentFault(f"{path} has become a repository of its own. Move that folder away, then retry.")
            if not files.is_plain_file_inside(path.parent, path.name) or path.read_bytes() != os.fsencode(text):
                files.write_atomically(path, os.fsencode(text))
        # git-crypt looks for its keys in each worktree's own Git folder.
        keys, link = self.repository.git_dir / "git-crypt", self.git_dir / "git-crypt"
        if keys.is_dir() and not os.path.lexists(link):
            link.symlink_to("../../git-crypt")
