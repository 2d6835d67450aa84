"""Runs a setup command or a check in the sandbox, into a masked and bounded log."""

import codecs
import os
import select
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from runs import limits
from runs.sandbox.mounts import Confinement
from runs.sandbox.process import Command
from runs.sandbox.system import shell, system_environment
from runs.site import Site
from works.environment import Environment
from works.masking import StreamMasker

POLL_S = 0.2


@dataclass(frozen=True)
class ShellResult:
    status: Literal["passed", "failed", "cancelled", "timed_out"]
    exit_code: int | None = None
    detail: str = ""


def command_environment(site: Site, **more: Mapping[str, Any]) -> Environment:
    own = site.work.env if site.work else {}
    return Environment.of(system=system_environment(site.folder.home), project=site.project_env, work=own, **more)


def run_shell(
    site: Site, script: str, *, log: Path, timeout_s: int, network: bool = True, **more_env: Mapping[str, Any]
) -> ShellResult:
    env = command_environment(site, **more_env).values
    decoder, masking = codecs.getincrementaldecoder("utf-8")("replace"), StreamMasker(site.masker)
    with site.confinement(writes=True) as confinement, log.open("ab", buffering=0) as file:
        command = Command([shell(), "-c", script], site.cwd, env, confinement.plus(Confinement(network=network)))
        with site.spawn(command, (subprocess.DEVNULL, subprocess.PIPE, subprocess.STDOUT)) as process:
            assert process.stdout
            watch, at_end = _Watch(site, timeout_s), False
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
        file.write(masking.finish().encode())
    return result


class _Watch:
    def __init__(self, site: Site, timeout_s: int) -> None:
        self._site = site
        self._timeout_s = timeout_s
        self._started_at = self._asked_at = self.heard_at = time.monotonic()

    def verdict(self, log_size: int) -> ShellResult | None:
        """The result of a command that has to be ended now."""
        now, silence_s = time.monotonic(), self._site.project.command_silence_s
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
            if self._site.claim.interruption():
                return ShellResult("cancelled")
        return None
