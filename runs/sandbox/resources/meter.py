"""Watches one command, records what it used, and ends it when it passes a limit."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from runs.limits import MIB
from runs.sandbox.resources import cgroup, priority
from runs.sandbox.resources.disk import DiskGrowth
from runs.sandbox.resources.limits import Breach, ResourceLimits
from runs.sandbox.resources.processes import ProcessSample, ProcessTree

log = logging.getLogger(__name__)

# A command is sampled more often at first, so that short commands get measured too.
SHORTEST_INTERVAL_S, INTERVAL_S, LONGEST_INTERVAL_S = 0.02, 0.25, 2.0
# The cheap estimate misses pages that forked processes stop sharing, so memory is measured exactly at least this often.
ROUTINE_S = 5
# A session's priority is lowered only once a process in it has used this much CPU time.
BUSY_S = 2


@dataclass(frozen=True)
class ResourceUsage:
    """As an Attempt or a CheckRun stores it. The figures are None if the command ended before the first sample."""

    peak_memory_mb: int | None = None
    cpu_s: float | None = None
    limited_by: str = ""

    def then(self, later: "ResourceUsage") -> "ResourceUsage":
        """The usage of this command and a later one together."""
        peaks = [each.peak_memory_mb for each in (self, later) if each.peak_memory_mb is not None]
        times = [each.cpu_s for each in (self, later) if each.cpu_s is not None]
        return ResourceUsage(max(peaks, default=None), round(sum(times), 2) if times else None, later.limited_by)


class ResourceMeter:
    """Pass this to `running`, and read `usage` and `breach` after the block."""

    def __init__(self, limits: ResourceLimits, own: Path) -> None:
        """Only this command writes below `own`."""
        self.limits = limits
        self.breach: Breach | None = None
        self._own = own.resolve()
        self._scope: cgroup.ControlGroup | None = None
        self._limited_by = ""
        self._peak: int | None = None
        self._cpu_s: float | None = None
        self._lowered: set[str] = set()
        # The last exact figure for memory, the cheap one at that moment, and when and at what cost it was taken.
        self._memory = self._resident = 0
        self._measured_at = self._cost_s = 0.0

    @property
    def usage(self) -> ResourceUsage:
        return ResourceUsage(
            None if self._peak is None else math.ceil(self._peak / MIB),
            None if self._cpu_s is None else round(self._cpu_s, 2),
            self._limited_by,
        )

    @contextmanager
    def watching(
        self, pid: int, tree: ProcessTree, writable: Sequence[Path], end: Callable[[], None]
    ) -> Iterator[None]:
        """Enter before the launcher `pid` starts the command. `end` ends all of `tree`, and waits for that."""
        own = [path for path in writable if path.is_relative_to(self._own)]
        disk = DiskGrowth(own, [path for path in writable if path not in own], self.limits.disk_mb * MIB, tree.written)
        with ExitStack() as stack:
            self._confine(pid, stack)
            stop = threading.Event()
            # Two threads, since measuring a large worktree takes seconds.
            probes = (lambda: self._sample(tree), lambda: self._disk_breach(disk.excess(stop)))
            threads = [threading.Thread(target=self._repeat, args=(probe, stop, end), daemon=True) for probe in probes]
            for thread in threads:
                thread.start()
            try:
                yield
            finally:
                stop.set()
                for thread in threads:
                    thread.join()
                # The last sample is exact, whatever it costs.
                self._cost_s = 0
                last = self._sample(tree)
                end()
            # A command that filled the disk and then ended counts too, or its files would be saved.
            self.breach = self.breach or last or self._disk_breach(disk.final_excess())

    def _confine(self, pid: int, stack: ExitStack) -> None:
        priority.lower(pid)
        if not cgroup.problem():
            try:
                self._scope = stack.enter_context(cgroup.scope([pid], self.limits))
            except cgroup.NoScope as error:
                log.warning("%s The command is only watched.", error)
        self._limited_by = "cgroup" if self._scope else "watcher"
        if self.limits.cpus and not (self._scope and self._scope.limits_cpu):
            priority.keep_to_cpus(pid, self.limits.cpus)

    def _repeat(self, probe: Callable[[], Breach | None], stop: threading.Event, end: Callable[[], None]) -> None:
        started, interval = time.monotonic(), SHORTEST_INTERVAL_S
        while not stop.wait(interval):
            before = time.thread_time()
            try:
                if breach := probe():
                    self.breach = self.breach or breach
                    return end()
            except Exception:
                log.exception("A command could not be measured or ended")
                stop.wait(ROUTINE_S)
            usual = max(SHORTEST_INTERVAL_S, min((time.monotonic() - started) / 4, INTERVAL_S))
            interval = max(usual, min(20 * (time.thread_time() - before), LONGEST_INTERVAL_S))
        return None

    def _disk_breach(self, grown: int | None) -> Breach | None:
        if grown is None:
            return None
        return Breach("disk_mb", f"added {math.ceil(grown / MIB)} MB to the disk", self.limits.disk_mb)

    def _sample(self, tree: ProcessTree) -> Breach | None:
        if self._scope:
            self._cpu_s = max(self._cpu_s or 0, self._scope.cpu_s)
            if breach := self._scope.breach():
                self._peak = self.limits.memory_mb * MIB if breach.setting == "memory_mb" else self._peak
                return breach
        limits, pids = self.limits, tree.pids()
        if len(pids) - 1 > limits.processes:
            return Breach("processes", f"ran {len(pids) - 1} processes at once", limits.processes)
        if not (samples := [sample for pid in pids if (sample := tree.sample(pid))]):
            return None
        if not self._scope:
            self._cpu_s = max(self._cpu_s or 0, sum(sample.cpu_s for sample in samples))
        self._lower_busy_sessions(samples)
        if (threads := sum(sample.threads for sample in samples)) > limits.threads:
            return Breach("processes", f"ran {threads} threads at once, of {limits.threads} allowed", limits.processes)
        self._measure_memory(tree, pids, sum(sample.resident for sample in samples) + tree.files_in_memory())
        if self._memory > limits.memory_mb * MIB:
            return Breach("memory_mb", f"used {math.ceil(self._memory / MIB)} MB of memory", limits.memory_mb)
        return None

    def _measure_memory(self, tree: ProcessTree, pids: list[int], resident: int) -> None:
        """Take the exact figure, which is costly, if the cheap one suggests a new peak or a breach."""
        limit, waited = self.limits.memory_mb * MIB, time.monotonic() - self._measured_at
        estimate = self._memory + resident - self._resident
        may_be_peak = estimate > 1.05 * (self._peak or 0) and waited > 20 * self._cost_s
        if not (estimate > limit or may_be_peak or waited > min(ROUTINE_S, 1000 * self._cost_s)):
            return
        before = time.thread_time()
        self._memory, self._resident = tree.memory(pids), resident
        self._measured_at, self._cost_s = time.monotonic(), time.thread_time() - before
        if self._memory > limit:
            # A process that forks or ends during the reading can get its pages counted twice.
            self._memory = min(self._memory, tree.memory(tree.pids()))
        self._peak = max(self._peak or 0, self._memory)

    def _lower_busy_sessions(self, samples: list[ProcessSample]) -> None:
        busy = {sample.path for sample in samples if sample.cpu_s > BUSY_S}
        self._lowered = {path for path in busy if path in self._lowered or priority.lower_session(path)}
