"""Runs a setup command or a check in the sandbox, into a masked and bounded log."""

import codecs
import os
import select
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from runs import limits
from runs.lifecycle.claims import SHUTDOWN
from runs.models import Job
from runs.sandbox.mounts import Confinement
from runs.sandbox.process import SandboxCommand
from runs.sandbox.resources.meter import ResourceUsage
from runs.sandbox.system import shell, system_environment
from runs.worktrees.base import JobWorktree
from runs.worktrees.commands.metering import WorktreeMeter
from works.config.environment import Environment
from works.evidence import artifacts
from works.masking import StreamMasker
from works.models.base import new_id

POLL_S = 0.2
SHORT_TIMEOUT_S = 300


@dataclass(frozen=True)
class ShellResult:
    status: Literal["passed", "failed", "cancelled", "timed_out", "over_limit"]
    exit_code: int | None = None
    detail: str = ""
    usage: ResourceUsage = field(default_factory=ResourceUsage)

    @property
    def job_status(self) -> Job.Status:
        return {"passed": Job.Status.SUCCEEDED, "cancelled": Job.Status.CANCELLED}.get(self.status, Job.Status.FAILED)

    @property
    def how(self) -> str:
        return self.detail or f"It exited with status {self.exit_code}."


def command_environment(job_tree: JobWorktree, **more: Mapping[str, Any]) -> Environment:
    own = job_tree.work.env if job_tree.work else {}
    system = system_environment(job_tree.folder.home)
    return Environment.of(system=system, agentbox=job_tree.variables, project=job_tree.project_env, work=own, **more)


def run_shell(
    job_tree: JobWorktree,
    script: str,
    *,
    log: Path,
    timeout_s: int,
    network: bool = True,
    ignore_stop: bool = False,
    serves: int | None = None,
    **more_env: Mapping[str, Any],
) -> ShellResult:
    """Run a script in the sandbox. `serves` is a port to expose. Only a shutdown interrupts it if `ignore_stop`."""
    env = command_environment(job_tree, **more_env).values
    decoder, masking = codecs.getincrementaldecoder("utf-8")("replace"), StreamMasker(job_tree.masker)
    meter = WorktreeMeter(job_tree)
    with job_tree.confinement(writes=True) as confinement, log.open("ab", buffering=0) as file:
        mounts = confinement.plus(Confinement(network=network))
        command = SandboxCommand([shell(), "-c", script], job_tree.cwd, env, mounts)
        stdio = (subprocess.DEVNULL, subprocess.PIPE, subprocess.STDOUT)
        with job_tree.connect(command, serves=serves) as link, job_tree.spawn(link.command, stdio, meter) as process:
            assert process.stdout
            watch, at_end = _Watch(job_tree, timeout_s, ignore_stop), False
            while not (result := watch.verdict(file.tell())):
                if at_end:
                    with suppress(subprocess.TimeoutExpired):
                        code = process.wait(POLL_S)
                        result = ShellResult("failed" if code else "passed", code)
                        break
                elif select.select([process.stdout], [], [], POLL_S)[0]:
                    piece = os.read(process.stdout.fileno(), 1 << 16)
                    at_end, watch.heard_at = not piece, time.monotonic()
                    file.write(masking.feed(decoder.decode(piece, at_end)).encode())
            refusals = link.refusal_lines()
        file.write((masking.feed(refusals.decode()) + masking.finish()).encode())
    if why := meter.conclude():
        result = ShellResult("over_limit", detail=why)
    return replace(result, usage=meter.usage)


def run_logged(job_tree: JobWorktree, script: str, name: str, *, ignore_stop: bool = False) -> tuple[ShellResult, Path]:
    """Run a short auxiliary command, such as format or teardown, and store its log as an artifact."""
    log = job_tree.owner.folder.artifacts / f"{name}-{new_id()}.log"
    result = run_shell(job_tree, script, log=log, timeout_s=SHORT_TIMEOUT_S, ignore_stop=ignore_stop)
    index_log(job_tree, log)
    return result, log


def index_log(job_tree: JobWorktree, log: Path, kind: artifacts.Kind = artifacts.Kind.COMMAND_LOG) -> str:
    stored = artifacts.describe_file(job_tree.owner, kind, log)
    with job_tree.claim.transaction():
        return artifacts.index(job_tree.owner, stored, job_tree.claim.actor, revision=job_tree.head).id


class _Watch:
    def __init__(self, job_tree: JobWorktree, timeout_s: int, ignore_stop: bool) -> None:
        self._job_tree = job_tree
        self._ignore_stop = ignore_stop
        self._timeout_s = timeout_s
        self._started_at = self._asked_at = self.heard_at = time.monotonic()

    def verdict(self, log_size: int) -> ShellResult | None:
        """Return a result if the command must be ended now: for too much output, a timeout or an interruption."""
        is_server = self._job_tree.claim.job.kind == Job.Kind.PREVIEW
        now, silence_s = time.monotonic(), None if is_server else self._job_tree.project.command_silence_s
        if log_size > limits.COMMAND_LOG_BYTES:
            return ShellResult(
                "failed", detail=f"Its output passed the limit of {limits.COMMAND_LOG_BYTES // limits.MIB} MiB."
            )
        if now - self._started_at > self._timeout_s:
            return ShellResult("timed_out", detail=f"It did not end within {self._timeout_s} s.")
        if silence_s and now - self.heard_at > silence_s:
            return ShellResult("timed_out", detail=f"It printed nothing for {silence_s} s.")
        if now - self._asked_at >= POLL_S:
            self._asked_at = now
            interruption = self._job_tree.claim.interruption()
            if interruption and (not self._ignore_stop or interruption == SHUTDOWN):
                return ShellResult("cancelled")
        return None
