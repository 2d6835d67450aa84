"""Lowers a command's CPU priority, and makes it the first to be killed when the machine runs out of memory."""

import itertools
import math
import os
from contextlib import suppress
from pathlib import Path

# A third of the usual weight. With less, a command would crawl on a machine that is busy with something else.
NICE = 5
CPU_WEIGHT = 33
OOM_SCORE = 500

_next_cpu = itertools.count(os.getpid())


def lower(pid: int) -> None:
    """Call before the process has children, which inherit this."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, pid) + NICE)
    with suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_text(str(OOM_SCORE))


def lower_session(process: str) -> bool:
    """Lower the session of the process with this folder in /proc. Returns False if that must be tried again.

    With autogroups, Linux divides the CPU between sessions first, and a process's niceness counts only within its own.
    """
    try:
        group = Path(process, "autogroup")
        if group.read_text().endswith(" nice 0\n"):
            group.write_text(str(NICE))
    except OSError as error:
        # The kernel takes ten such writes a second.
        return not isinstance(error, BlockingIOError)
    return True


def keep_to_cpus(pid: int, cpus: float) -> None:
    """Keep the process to that many cores, rounded up. Commands get the cores in turn."""
    with suppress(AttributeError, OSError):
        cores = sorted(os.sched_getaffinity(pid))
        if cpus < len(cores):
            os.sched_setaffinity(pid, {cores[next(_next_cpu) % len(cores)] for _ in range(math.ceil(cpus))})
