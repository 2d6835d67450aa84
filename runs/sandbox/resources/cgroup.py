"""Puts a command into a control group of its own, a scope of the user's systemd, where the kernel enforces limits."""

import functools
import os
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from runs.limits import MIB
from runs.sandbox.resources.limits import Breach, ResourceLimits
from runs.sandbox.resources.priority import CPU_WEIGHT

ROOT = Path("/sys/fs/cgroup")
START_TIMEOUT_S = 10

_BUS_VARIABLES = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")
_MANAGER = ("org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager")


class NoScope(Exception):
    pass


@dataclass(frozen=True)
class ControlGroup:
    folder: Path
    limits: ResourceLimits

    @property
    def limits_cpu(self) -> bool:
        """Older versions of systemd give users only the memory and pids controllers."""
        return (self.folder / "cpu.max").exists()

    @property
    def cpu_s(self) -> float:
        return self._count("cpu.stat", "usage_usec") / 1e6

    def breach(self) -> Breach | None:
        limits = self.limits
        # `oom_kill` alone also counts a kill for the whole machine's sake.
        if self._count("memory.events", "oom") and self._count("memory.events", "oom_kill"):
            return Breach("memory_mb", f"needed more than {limits.memory_mb} MB of memory", limits.memory_mb)
        if self._count("pids.events", "max"):
            return Breach("processes", f"tried to run over {limits.threads} processes and threads", limits.processes)
        return None

    def _count(self, file: str, key: str) -> int:
        with suppress(OSError):
            return int(dict(map(str.split, (self.folder / file).read_text().splitlines())).get(key, 0))
        return 0


@functools.cache
def problem() -> str:
    """Why commands get no control group here, or "" if a trial got one."""
    if not (ROOT / "cgroup.controllers").exists():
        return "This machine has no cgroup v2."
    # From a container, our process ids would name other processes to the machine's systemd.
    if not (Path("/run/systemd/system").is_dir() and shutil.which("busctl") and _first_process() == "systemd"):
        return "systemd does not run here."
    try:
        with scope([], ResourceLimits(memory_mb=64, processes=8, disk_mb=0)):
            return ""
    except NoScope as error:
        return str(error)


@contextmanager
def scope(pids: list[int], limits: ResourceLimits) -> Iterator[ControlGroup]:
    """Move these processes, which have no children yet, into a new scope. Its counters last as long as the block."""
    name = f"agentbox-{uuid.uuid4().hex}.scope"
    # systemd removes a scope with its last process, and with it the record of why that process was killed.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True) as keeper:
        _request(name, [keeper.pid, *pids], limits)
        deadline = time.monotonic() + START_TIMEOUT_S
        while any(_group_of(pid).name != name for pid in (keeper.pid, *pids)):
            if time.monotonic() > deadline:
                raise NoScope("The user's systemd did not start a scope.")
            time.sleep(0.002)
        folder = _group_of(keeper.pid)
        if missing := [each for each in ("memory", "pids") if not (folder / f"{each}.max").exists()]:
            raise NoScope(f"The user's systemd was not delegated the {' or the '.join(missing)} controller.")
        yield ControlGroup(folder, limits)


def _request(name: str, pids: list[int], limits: ResourceLimits) -> None:
    """Ask over the bus. systemd-run would have to start the command, and hand it the bus's address."""
    properties = [
        ("Description", "s", "A command of Agent-Box"),
        ("PIDs", "au", len(pids), *pids),
        # This also keeps systemd from stopping the scope after a kill for lack of memory.
        ("Delegate", "b", "true"),
        ("CollectMode", "s", "inactive-or-failed"),
        ("MemoryMax", "t", limits.memory_mb * MIB),
        ("MemorySwapMax", "t", _swap_allowance(limits)),
        ("TasksMax", "t", limits.threads),
        ("CPUWeight", "t", CPU_WEIGHT),
        *([("CPUQuotaPerSecUSec", "t", round(limits.cpus * 1e6))] if limits.cpus else []),
    ]
    call = ["StartTransientUnit", "ssa(sv)a(sa(sv))", name, "fail", len(properties), *sum(properties, ()), 0]
    result = subprocess.run(
        [
            shutil.which("busctl") or "busctl",
            "--user",
            f"--timeout={START_TIMEOUT_S}",
            "call",
            *_MANAGER,
            *map(str, call),
        ],
        env={variable: os.environ[variable] for variable in _BUS_VARIABLES if variable in os.environ},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        raise NoScope(f"The user's systemd gives no scope ({result.stderr.strip()}).")


def _swap_allowance(limits: ResourceLimits) -> int:
    """Swap is added to the kernel's limit, so there is none, unless the limit was chosen with swap in mind."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return limits.memory_mb * MIB if limits.memory_mb * MIB > memory * 3 // 4 else 0


def _group_of(pid: int) -> Path:
    try:
        return ROOT / Path(f"/proc/{pid}/cgroup").read_text().rpartition("0::/")[2].strip()
    except OSError as error:
        raise NoScope("The command has ended.") from error


def _first_process() -> str:
    with suppress(OSError):
        return Path("/proc/1/comm").read_text().strip()
    return ""
