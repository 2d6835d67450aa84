"""One command under a Meter, without a Work around it."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from runs.sandbox.mounts import Confinement
from runs.sandbox.process import SandboxCommand, running, wait
from runs.sandbox.provider import Provider, probe
from runs.sandbox.resources import cgroup, disk, priority
from runs.sandbox.resources.limits import ResourceLimits
from runs.sandbox.resources.meter import ResourceMeter, ResourceUsage
from tests.support.samples.runaways import eat, fill, fork, program
from tests.support.waiting import eventually

MIB = 1 << 20
# Keeps a command alive until the test has seen what it waits for.
HOLD = "time.sleep(600)"


@pytest.fixture
def metered(tmp_path):
    """Runs a script to its end, or `until` the meter shows something. `own` and `shared` are its writable folders."""
    own, shared = tmp_path / "own", tmp_path / "shared"
    own.mkdir(), shared.mkdir()

    def run(script, *, provider=None, until=None, **limits):
        meter = ResourceMeter(replace(ResourceLimits.defaults(own), **limits), own)
        mounts = Confinement([Path(sys.prefix), Path(sys.base_prefix)], [own, shared])
        command = SandboxCommand(["/bin/sh", "-c", script], own, {"PATH": os.environ["PATH"]}, mounts)
        with running(command, provider or probe(), stdio=(subprocess.DEVNULL, None, None), meter=meter) as process:
            eventually(lambda: until(meter)) if until else wait(process, 60)
        return meter

    return run


@pytest.mark.parametrize("provider", [None, Provider(None)], ids=["sandbox", "watchdog"])
@pytest.mark.parametrize(
    ("script", "limit"),
    [(f"(setsid {eat(120)} &); sleep 600", {"memory_mb": 64}), (fork(100), {"processes": 30})],
    ids=["memory", "processes"],
)
def test_processes_that_left_their_parent_count(metered, provider, script, limit):
    breach = metered(script, provider=provider, **limit).breach

    assert {breach.setting: breach.limit} == limit


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_files_in_memory_count_as_memory(metered, folder):
    assert metered(f"{fill(f'{folder}/big', 100)}; sleep 600", memory_mb=64).breach.setting == "memory_mb"


def test_shared_memory_counts_once(metered, tmp_path):
    script = program(
        "held = b'x' * (40 << 20)\n"
        "file = open('/dev/shm/mapped', 'w+b'); file.write(held); file.flush()\n"
        "mapped = mmap.mmap(file.fileno(), 0)\n"
        "for _ in range(8):\n"
        f"    if not os.fork(): mapped.find(b'y'); open(f'ready-{{os.getpid()}}', 'w'); {HOLD}\n"
        f"{HOLD}"
    )

    meter = metered(script, memory_mb=140, until=lambda meter: meter.breach or len(os.listdir(tmp_path / "own")) == 8)

    assert meter.breach is None
    assert 80 <= meter.usage.peak_memory_mb < 140


def test_the_cpu_time_of_children_that_have_ended_counts(metered, tmp_path):
    burn = program("while time.process_time() < 0.15: pass")

    meter = metered(f"{burn}; {burn}; touch done; sleep 600", until=lambda _: (tmp_path / "own/done").exists())

    assert 0.25 <= meter.usage.cpu_s < 1.5


def test_threads_have_a_wider_limit(metered):
    start = "import threading as t\nfor _ in range({}): t.Thread(target=time.sleep, args=[{}]).start()"

    assert metered(program(start.format(50, 0.2)), processes=5).breach is None
    assert "threads" in str(metered(program(start.format(1100, 600)), processes=5).breach)


def test_only_growth_counts_against_the_disk(metered):
    assert "added 31 MB" in str(
        metered(f"{fill('a', 15)}; {fill('../shared/a', 15)}; echo > b; sleep 600", disk_mb=30).breach
    )
    assert metered(f"{fill('a', 1)}; rm a; {fill('b', 15)}; ln b c; truncate -s 1G sparse", disk_mb=10).breach is None
    assert metered(fill("c", 12), disk_mb=10).breach.setting == "disk_mb"


def test_what_another_command_adds_to_a_shared_folder_does_not_count(metered, tmp_path):
    assert (
        metered("sleep 600", disk_mb=5, until=lambda _: (tmp_path / "shared/a").write_bytes(bytes(8 * MIB))).breach
        is None
    )


def test_a_large_disk_limit_is_measured_only_once_space_is_lost(metered, monkeypatch):
    monkeypatch.setattr(disk, "EXACT_BELOW", MIB)

    meter = metered(f"for _ in $(seq 300); do {fill('a', 1)}; sleep 0.02; done", disk_mb=8)

    assert meter.breach.setting == "disk_mb"


def test_a_command_yields_the_cpu_and_keeps_to_its_share(metered, tmp_path):
    meter = metered("nice > seen; cat /proc/self/oom_score_adj >> seen; nproc >> seen; env > env", cpus=0.5)

    nice, oom_score, cores = map(int, (tmp_path / "own/seen").read_text().split())
    assert (nice, oom_score) == (min(19, os.nice(0) + priority.NICE), priority.OOM_SCORE)
    assert cores == 1 or meter.usage.limited_by == "cgroup"
    assert meter.usage.limited_by == ("watcher" if cgroup.problem() else "cgroup")
    assert "BUS" not in (tmp_path / "own/env").read_text()
    assert meter.breach is None


def test_a_busy_session_is_lowered_too(metered, tmp_path, monkeypatch):
    monkeypatch.setattr("runs.sandbox.resources.meter.BUSY_S", -1)
    ours = Path("/proc/self/autogroup")
    before = ours.exists() and ours.read_text()

    metered("setsid -w sh -c 'while grep -qs \" nice 0$\" /proc/self/autogroup; do sleep 0.02; done'; touch lowered")

    assert (tmp_path / "own/lowered").exists()
    assert before == (ours.exists() and ours.read_text())


@pytest.mark.parametrize(("memory_gb", "swap_gb", "limit_mb"), [(32, 8, 24576), (2, 0, 1536), (2, 8, 4095)])
def test_the_default_for_memory_follows_the_machine(monkeypatch, tmp_path, memory_gb, swap_gb, limit_mb):
    memory, swap = psutil.virtual_memory(), psutil.swap_memory()
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory._replace(total=memory_gb << 30))
    monkeypatch.setattr(psutil, "swap_memory", lambda: swap._replace(total=swap_gb << 30))
    monkeypatch.setattr("runs.sandbox.resources.limits._own_memory_limits", list)

    assert ResourceLimits.defaults(tmp_path).memory_mb == limit_mb


@pytest.mark.parametrize(
    ("memory", "pids", "setting"),
    [
        ("max 90\noom 0\noom_kill 0\n", "max 0\n", None),
        ("max 0\noom 0\noom_kill 1\n", "max 0\n", None),
        ("max 90\noom 1\noom_kill 1\n", "max 0\n", "memory_mb"),
        ("max 0\noom 0\noom_kill 0\n", "max 3\n", "processes"),
    ],
    ids=["cache reclaimed", "the machine ran out", "killed at the limit", "fork refused"],
)
def test_a_control_groups_events_tell_which_limit_was_passed(tmp_path, memory, pids, setting):
    (tmp_path / "memory.events").write_text(memory)
    (tmp_path / "pids.events").write_text(pids)

    breach = cgroup.ControlGroup(tmp_path, ResourceLimits(64, 8, 1)).breach()

    assert (breach and breach.setting) == setting


def test_the_tries_of_a_check_add_up():
    assert ResourceUsage().then(ResourceUsage(30, 1.5)).then(ResourceUsage(20, 0.25, "watcher")) == ResourceUsage(
        30, 1.75, "watcher"
    )
