"""Runs Git commands on a worktree's files in the sandbox, since they can run filters that an agent wrote.

The commands write to a scratch index and a scratch object folder, and can only read the repository's own data.
Their results are imported as a pack, so Git hashes every object again.
"""

import os
import secrets
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

from works.errors import EnvironmentFault
from works.git.command import GIT, GIT_ENV, GitError, fields, readable
from works.git.repository import Repository
from works.system import files


class Confine(Protocol):
    """Runs a command in the worktree, inside the sandbox, and returns its exit status."""

    def __call__(
        self,
        argv: Sequence[str],
        *,
        env: dict[str, str],
        readable: Sequence[Path],
        writable: Sequence[Path],
        stdio: tuple[IO[bytes], IO[bytes], IO[bytes]],
    ) -> int: ...


@dataclass(frozen=True)
class SandboxedGit:
    repository: Repository
    git_dir: Path
    tree: Path
    scratch: Path
    confine: Confine

    @property
    def index(self) -> Path:
        return self.scratch / "out" / "index"

    def start_from(self, sha: str, *then: str) -> list[bytes] | None:
        """Load `sha` into the scratch index, then run the shell commands `then` and return their outputs.

        Returns None if index flags had to be cleared, since those outputs may then have missed an edit.
        """
        if not self.index.exists() and (self.git_dir / "index").exists():
            shutil.copy2(self.git_dir / "index", self.index)
        _, listed, *outputs = self.run_all(
            self.line("read-tree", "--reset", sha), self.line("ls-files", "-v", "-z"), *then, name="read-tree"
        )
        # The real index is copied for its file times, to avoid rereading files. But these two flags would hide edits.
        flagged = [entry[2:] for entry in fields(listed) if not entry.startswith(b"H")]
        present = b"".join(path + b"\0" for path in flagged if os.path.lexists(self.tree / os.fsdecode(path)))
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if present else ():
            self.run("update-index", flag, "-z", "--stdin", stdin=present)
        return None if present else outputs

    def line(self, *args: str) -> str:
        """A Git command, quoted for the shell."""
        return shlex.join(self._git(*args))

    def run_all(self, *lines: str, name: str) -> list[bytes]:
        """Run shell commands until one fails, and return their outputs. Uses one sandbox, as each is slow to start."""
        divider = secrets.token_hex(16)
        script = f" && printf {divider} && ".join(f"{{ {line}; }}" for line in lines)
        with self._confined(["/bin/sh", "-c", script], self._env, name=name) as output:
            return output.read().split(divider.encode())

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        with self._confined(self._git(*args), self._env, name=args[0], stdin=stdin) as output:
            return output.read()

    def run_in_place(self, *args: str, **options: Any) -> bytes:
        """Like `run`, but without the scratch index and object folder, which a submodule's clone must not inherit."""
        with self._confined(self._git(*args), {}, **options) as output:
            return output.read()

    def _git(self, *args: str) -> list[str]:
        # The repository's setting describes the disk that it was cloned to, which may not be the worktree's.
        ignores_case = os.path.exists(self.scratch / "OUT")
        return [*GIT, "-c", f"core.ignoreCase={ignores_case}", "-C", str(self.tree), *args]

    @property
    def _env(self) -> dict[str, str]:
        return {
            "GIT_DIR": str(self.git_dir),
            "GIT_WORK_TREE": str(self.tree),
            "GIT_INDEX_FILE": str(self.index),
            "GIT_OBJECT_DIRECTORY": str(self.scratch / "out" / "objects"),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": '"{}"'.format(
                str(self.repository.git_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
            ),
        }

    @contextmanager
    def _confined(
        self,
        argv: Sequence[str],
        env: dict[str, str],
        *,
        name: str,
        stdin: bytes = b"",
        readable_paths: Sequence[Path] = (),
        writable_paths: Sequence[Path] = (),
    ) -> Iterator[IO[bytes]]:
        with (
            tempfile.TemporaryFile(dir=self.scratch) as given,
            tempfile.TemporaryFile(dir=self.scratch) as output,
            tempfile.TemporaryFile(dir=self.scratch) as errors,
        ):
            given.write(stdin)
            given.seek(0)
            status = self.confine(
                argv,
                env=GIT_ENV | env,
                readable=readable_paths,
                # Git LFS keeps the contents of large files in a folder of its own.
                writable=[self.scratch / "out", self.repository.git_dir / "lfs", *writable_paths],
                stdio=(given, output, errors),
            )
            errors.seek(0)
            # Git only warns about a folder that it cannot read, and goes on as if it were empty.
            if skipped := next((line for line in errors if b"could not open directory" in line), None):
                raise GitError(name, f"{readable(skipped).strip()}. Make that folder readable, then retry.")
            if status:
                errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4000))
                raise GitError(name, readable(errors.read()), status)
            output.seek(0)
            yield output

    def export_tree(self, *, known: str) -> str:
        """Write the scratch index as a tree, import the objects that the commit `known` lacks, and return its id."""
        known = f"{known}^{{tree}}"
        pack = self.line("pack-objects", "--revs", "--local", "--quiet", "--stdout")
        script = (
            f'tree=$({self.line("write-tree")}) && echo "$tree" && '
            f"printf '%s\\n' \"$tree\" --not {shlex.quote(known)} | {pack}"
        )
        with self._confined(["/bin/sh", "-c", script], self._env, name="write-tree") as output:
            line = output.readline()
            # Git reads from the descriptor's position, which the buffered `readline` has moved too far.
            os.lseek(output.fileno(), len(line), os.SEEK_SET)
            self.repository.run("unpack-objects", "-q", stdin=output)
        tree = line.decode().strip()
        self.repository.run("rev-list", "--objects", "--quiet", tree, "--not", known)
        return tree

    def install_index(self) -> None:
        """Replace the worktree's real index with the scratch index."""
        if not files.is_plain_file_inside(self.scratch, "out/index"):
            raise EnvironmentFault("Git left no index behind. Check the repository's filters, then retry.")
        staged = self.git_dir / f"index.{self.scratch.name}"
        shutil.copy2(self.index, staged)
        staged.replace(self.git_dir / "index")


@contextmanager
def sandboxed_git(
    repository: Repository, *, git_dir: Path, tree: Path, scratch_root: Path, confine: Confine
) -> Iterator[SandboxedGit]:
    scratch = Path(tempfile.mkdtemp(dir=scratch_root, prefix="git-"))
    try:
        (scratch / "out" / "objects").mkdir(parents=True)
        yield SandboxedGit(repository, git_dir, tree, scratch, confine)
    finally:
        files.remove(scratch)
