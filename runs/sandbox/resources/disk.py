"""Measures how much a command adds to the folders that it can write.

Walking them is slow, so that is done only once their disks have lost enough free space for it to matter.
"""

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from runs.limits import MIB

# Under a smaller limit, the folders are measured before the command starts and after it ends.
EXACT_BELOW = 1024 * MIB
# Under a larger one, they are first measured when the disk has lost this share of the limit. Most commands end sooner.
UNMEASURED_SHARE = 1 / 16
# Space that another program frees hides growth, so they are measured at least this often, unless that is costly.
ROUTINE_S = 10


class DiskGrowth:
    def __init__(self, own: Sequence[Path], shared: Sequence[Path], limit: int, written: Callable[[], float]) -> None:
        """Other commands write to the `shared` folders too. `written` tells how much this one can have added there."""
        self._folders, self._limit, self._read_written = (own, shared), limit, written
        self._disks = list({os.stat(path).st_dev: path for path in (*own, *shared)}.values())
        self._free = self._free_space()
        self._before: list[int] | None = None
        self._grown = self._lost_since = 0
        self._written = self._measured_at = self._took_s = 0.0
        if limit < EXACT_BELOW:
            self._measure(threading.Event())

    def excess(self, stop: threading.Event) -> int | None:
        """The growth in bytes, if it is above the limit. Setting `stop` abandons a measurement."""
        self._note_lost_space()
        waited = time.monotonic() - self._measured_at
        if self._before is None:
            is_due = self._lost_since > self._limit * UNMEASURED_SHARE
        elif self._may_be_over:
            is_due = waited > 2 * self._took_s
        else:
            is_due = waited > max(ROUTINE_S, 500 * self._took_s)
        if is_due:
            self._measure(stop)
        return self._grown if self._grown > self._limit else None

    def final_excess(self) -> int | None:
        self._note_lost_space()
        if self._before is not None and (self._may_be_over or self._limit < EXACT_BELOW):
            self._measure(threading.Event())
        return self._grown if self._grown > self._limit else None

    @property
    def _may_be_over(self) -> bool:
        return self._grown + self._lost_since > self._limit

    def _free_space(self) -> int:
        return sum(shutil.disk_usage(path).free for path in self._disks if path.exists())

    def _note_lost_space(self) -> None:
        before, self._free = self._free, self._free_space()
        self._lost_since += max(0, before - self._free)

    def _measure(self, stop: threading.Event) -> None:
        started = time.monotonic()
        sizes = [_size(folders, stop) for folders in self._folders]
        if stop.is_set():
            return
        self._before = self._before or sizes
        own, shared = (now - before for now, before in zip(sizes, self._before, strict=True))
        self._written = max(self._written, self._read_written())
        self._grown, self._lost_since = own + int(min(max(shared, 0), self._written)), 0
        self._measured_at = time.monotonic()
        self._took_s = self._measured_at - started


def _size(folders: Sequence[Path], stop: threading.Event) -> int:
    """Measure with `du`, since a walk in Python would slow the worker's other threads. It counts a linked file once."""
    if not folders:
        return 0
    argv = ["nice", "du", "-skxc", *map(str, folders)]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as du:
        while not stop.is_set():
            with suppress(subprocess.TimeoutExpired):
                # Its status is ignored: files that vanish meanwhile make it fail, but not its total.
                return 1024 * int(du.communicate(timeout=0.1)[0].splitlines()[-1].split()[0])
        du.kill()
    return 0
