"""Finds the tools for which a version manager chooses differently in a worktree than in the user's checkout."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from runs.sandbox.mounts import Confinement, in_private_folders
from runs.sandbox.process import SandboxCommand, wait
from runs.worktrees.base import JobWorktree
from runs.worktrees.commands.run_command import command_environment

_TOOLS = ("python3", "node", "ruby", "go", "java", "cargo", "php")
TIMEOUT_S = 20


def tool_problem(job_tree: JobWorktree) -> str:
    """Ask each shim for its version in both places. It runs confined, since a shim can run the project's code."""
    project = job_tree.project
    env, checkout = command_environment(job_tree).values, Path(project.path)
    if checkout not in project.repository.checkouts_of(project.target_branch):
        # Another branch may rightly choose other versions.
        return ""
    found = {tool: shutil.which(tool, path=env["PATH"]) or "" for tool in _TOOLS}
    problems = []
    for tool in (tool for tool, path in found.items() if "/shims/" in path or "volta" in path):
        argv = [tool, "version" if tool == "go" else "--version"]
        as_user = env | {"HOME": str(Path.home()), "MISE_TRUSTED_CONFIG_PATHS": "/"}
        visible = Confinement(readable=in_private_folders([checkout, Path.home(), *map(Path, project.read_paths)]))
        theirs = _first_line(job_tree, SandboxCommand(argv, checkout / project.subpath, as_user, visible))
        with job_tree.confinement(writes=False) as confinement:
            ours = _first_line(job_tree, SandboxCommand(argv, job_tree.cwd, env, confinement))
        if theirs and ours != theirs:
            problems.append(f"{tool} is {theirs} in your checkout, but {ours or 'does not start'} in a worktree.")
    fix = "Commit the file that chooses the version, or add it to the Project's copy_files. Then try again."
    return " ".join([*problems, fix]) if problems else ""


def _first_line(job_tree: JobWorktree, command: SandboxCommand) -> str:
    """The first line that the command prints, or "" if it fails."""
    with tempfile.TemporaryFile() as output, suppress(subprocess.TimeoutExpired):
        with job_tree.spawn(command, (subprocess.DEVNULL, output, subprocess.DEVNULL)) as process:
            if wait(process, TIMEOUT_S):
                return ""
        return os.pread(output.fileno(), 200, 0).decode(errors="replace").strip().partition("\n")[0]
    return ""
