"""The limits for one command: the Project's `resources`, and defaults that follow the machine's size."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, Self

import psutil

from runs.limits import MIB
from works.errors import EnvironmentFault


class LimitPassed(EnvironmentFault):
    """A command was stopped for what it used. That says nothing about whether it would have passed."""

    code = "resources"


@dataclass(frozen=True)
class ResourceLimits:
    memory_mb: int
    processes: int
    disk_mb: int
    cpus: float | None = None

    @classmethod
    def defaults(cls, disk: Path) -> Self:
        """Enough for any build that leaves the machine usable. `disk` is a folder on the disk that it writes to."""
        memory = min([psutil.virtual_memory().total, *_own_memory_limits()]) // MIB
        if memory * 3 // 4 < 4096:
            # A small machine may rely on swap for an ordinary build.
            memory = min(memory + psutil.swap_memory().total // MIB, 4096 * 4 // 3)
        return cls(
            memory_mb=memory * 3 // 4,
            processes=max(2048, 128 * (os.cpu_count() or 1)),
            disk_mb=max(1024, min(shutil.disk_usage(disk).free // MIB * 3 // 4, 100 * 1024)),
        )

    @property
    def threads(self) -> int:
        """The kernel counts threads, of which one JVM or browser has dozens, so they get a wider limit."""
        return 4 * self.processes + 1024


@dataclass(frozen=True)
class Breach:
    setting: Literal["memory_mb", "processes", "disk_mb"]
    # Such as "used 612 MB of memory".
    figure: str
    limit: int

    def __str__(self) -> str:
        return f"It {self.figure}, and the Project's resources.{self.setting} is {self.limit}."


def _own_memory_limits() -> Iterator[int]:
    """The limits of the control groups that this process is in, such as a container's."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
                for folder in (PurePosixPath(group), *PurePosixPath(group).parents):
                    with suppress(OSError, ValueError):
                        yield int(Path(f"/sys/fs/cgroup/{controller}{folder}", name).read_text())
