"""Runs one Git command that touches no worktree's files, with hooks, signing and prompts off."""

import os
import tempfile
from pathlib import Path
from typing import IO, Any

import git

from works.errors import EnvironmentFault

DEADLINE_S = 120

# Override the user's config, so that Git runs no extra program and hides no change.
_ALWAYS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "color.ui": "never",
    "log.showSignature": "false",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    # A larger file counts as binary, so no diff or line count loads it.
    "core.bigFileThreshold": "16m",
}
# Overrides for Agent-Box's worktrees only. A user's checkout keeps its own values.
_IN_OUR_WORKTREES = {
    "core.untrackedCache": "false",
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "core.ignoreStat": "false",
    "core.checkStat": "default",
    "core.trustCtime": "true",
    "core.fileMode": "true",
    "core.symlinks": "true",
    "core.safecrlf": "false",
    "add.ignoreErrors": "false",
}


def _git(settings: dict[str, str]) -> list[str]:
    return ["git", *(part for name, value in (_ALWAYS | settings).items() for part in ("-c", f"{name}={value}"))]


GIT = _git(_IN_OUR_WORKTREES)
GIT_ENV = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


class GitError(EnvironmentFault):
    def __init__(self, command: str, stderr: str, status: int | None = None, output: bytes = b"") -> None:
        super().__init__(f"git {command} failed: {stderr.strip()[-2000:] or f'exit status {status}'}")
        self.status = status
        self.output = output


def run_git(
    *args: str,
    git_dir: Path | None = None,
    cwd: Path | None = None,
    stdin: bytes | IO[bytes] = b"",
    env: dict[str, str] | None = None,
    own_settings: dict[str, str] | None = None,
    deadline_s: int = DEADLINE_S,
) -> bytes:
    """Run Git and return its stdout. `own_settings`, if given, replaces the overrides for Agent-Box's worktrees."""
    program = GIT if own_settings is None else _git(own_settings)
    location = [f"--git-dir={git_dir}"] if git_dir else ["-C", str(cwd or "/")]
    with tempfile.TemporaryFile() as piped:
        if isinstance(stdin, bytes):
            piped.write(stdin)
            piped.seek(0)
        # A Git object of its own for each command: GitPython's are not safe to share between threads.
        status, stdout, stderr = git.Git("/").execute(  # type: ignore[call-overload]
            [*program, *location, *args],
            istream=piped if isinstance(stdin, bytes) else stdin,
            env=GIT_ENV | (env or {}),
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
            kill_after_timeout=deadline_s,
            # Ctrl-C asks the worker to save and stop. It must not reach the Git command that is saving.
            start_new_session=True,
        )
    if status:
        raise GitError(args[0], readable(os.fsencode(stderr)), status, stdout)
    return bytes(stdout)


def read_window(*args: str, git_dir: Path, offset: int, size: int) -> bytes:
    """A slice of a command's output, without keeping the rest in memory."""
    process: Any = git.Git("/").execute([*GIT, f"--git-dir={git_dir}", *args], as_process=True, env=GIT_ENV)
    try:
        while offset > 0 and (skipped := process.stdout.read(min(offset, 1 << 20))):
            offset -= len(skipped)
        window = bytes(process.stdout.read(size))
        if len(window) < size and (status := process.proc.wait()):
            raise GitError(args[0], readable(process.stderr.read()), status)
        return window
    finally:
        process.proc.kill()
        process.proc.communicate()


def readable(raw: bytes) -> str:
    """Decode Git's output for display. Bytes that are not UTF-8 become escapes."""
    return raw.decode(errors="backslashreplace")


def fields(output: bytes) -> list[bytes]:
    """The entries of `-z` output."""
    return output.split(b"\0")[:-1]
