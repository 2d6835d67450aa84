"""Starts a confined process, and ends it with all of its descendants."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import psutil

from runs.sandbox import seatbelt
from runs.sandbox.mounts import Confinement, existing, mount_arguments
from runs.sandbox.provider import ISOLATION, Provider
from runs.sandbox.resources.meter import ResourceMeter
from runs.sandbox.resources.processes import Descendants, Namespace
from runs.sandbox.system import toolchain_folders
from works.errors import EnvironmentFault

Stream = IO[bytes] | int | None

WATCHDOG = str(Path(__file__).with_name("watchdog.py"))
EXIT_TIMEOUT_S = 10


@dataclass(frozen=True)
class SandboxCommand:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    confinement: Confinement
    # Only a sign-in keeps the person's terminal.
    interactive: bool = False


@contextmanager
def running(
    command: SandboxCommand,
    provider: Provider,
    *,
    stdio: tuple[Stream, Stream, Stream],
    lock: int | None = None,
    meter: ResourceMeter | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Start the command and yield its process. When the block ends, all of its descendants are ended too.

    A `meter` measures and limits it. Call it from a thread that outlives the block: bubblewrap dies with the
    thread that started it.
    """
    # The command's variables travel in a file. In the launcher's own environment, one such as LD_PRELOAD would act
    # outside the sandbox, and on its command line every user could read the keys.
    with ExitStack() as stack:
        if provider.has_seatbelt and not command.interactive:
            argv, env = stack.enter_context(
                seatbelt.confined(command.argv, command.cwd, command.env, command.confinement)
            )
            command = replace(command, argv=argv, env=env)
        with tempfile.TemporaryFile() as spec:
            our_end, their_end = os.pipe()
            # The launcher waits for a byte from here, so that the meter's limits apply from the command's first step.
            gate, opener = os.pipe()
            stack.callback(os.close, gate)
            stack.callback(os.close, opener)
            if provider.program:
                spec.write(_bubblewrap_arguments(command, info=their_end, gate=gate, lock=lock))
                argv = [provider.program, "--args", str(spec.fileno()), "--", *command.argv]
            else:
                our_end, their_end = their_end, our_end
                spec.write(_watchdog_arguments(command))
                argv = [sys.executable, "-I", WATCHDOG, str(their_end), str(spec.fileno()), str(gate)]
            stack.callback(os.close, our_end)
            spec.seek(0)
            try:
                process = subprocess.Popen(
                    argv,
                    stdin=stdio[0],
                    stdout=stdio[1],
                    stderr=stdio[2],
                    bufsize=0,
                    env={},
                    cwd="/",
                    pass_fds=[spec.fileno(), their_end, gate, *([] if lock is None else [lock])],
                    start_new_session=not command.interactive,
                )
            finally:
                os.close(their_end)
        stack.enter_context(process)
        stack.callback(process.kill)
        launcher = None
        with suppress(psutil.NoSuchProcess):
            launcher = _first_process(our_end) if provider.program else psutil.Process(process.pid)
        if launcher:
            stack.callback(end_launcher, launcher)
        if launcher and meter:
            tree = Namespace(launcher.pid) if provider.program else Descendants(launcher)
            writable = existing([*command.confinement.writable, *command.confinement.stand_ins.values()])
            stack.enter_context(meter.watching(launcher.pid, tree, writable, partial(end_launcher, launcher)))
        os.write(opener, b"1")
        yield process


def wait(process: subprocess.Popen[bytes], seconds: float) -> int:
    """Like `process.wait`, but without its polling, which is late by up to 50 ms."""
    with suppress(AttributeError, OSError), open(os.pidfd_open(process.pid), "rb", buffering=0) as handle:
        ending = select.poll()
        ending.register(handle, select.POLLIN)
        if not ending.poll(1000 * seconds):
            raise subprocess.TimeoutExpired(process.args, seconds)
    return process.wait(seconds)


def is_launcher(process: psutil.Process) -> bool:
    argv = process.cmdline()
    return argv[1:2] == ["--args"] or argv[2:3] == [WATCHDOG]


def end_launcher(launcher: psutil.Process) -> None:
    """End a sandbox's first process or a watchdog, and wait for it. Either exits only after its descendants."""
    with suppress(psutil.NoSuchProcess):
        launcher.send_signal(signal.SIGTERM if WATCHDOG in launcher.cmdline() else signal.SIGKILL)
        launcher.resume()
    deadline = time.monotonic() + EXIT_TIMEOUT_S
    with suppress(psutil.NoSuchProcess):
        while launcher.is_running() and launcher.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                raise EnvironmentFault(f"The process {launcher.pid} does not end. Once it is gone, retry.")
            time.sleep(0.002)


def _bubblewrap_arguments(command: SandboxCommand, *, info: int, gate: int, lock: int | None) -> bytes:
    redirect = command.confinement.redirect
    tools = [path for path in toolchain_folders() if not (redirect and redirect.covers(path))]
    confinement = command.confinement.plus(Confinement(readable=tools))
    arguments = [*ISOLATION, *mount_arguments(confinement), "--chdir", str(command.cwd), "--info-fd", str(info)]
    arguments += ["--block-fd", str(gate)]
    if not command.interactive:
        arguments.append("--new-session")
    if not confinement.network:
        arguments.append("--unshare-net")
    if lock is not None:
        arguments += ["--sync-fd", str(lock)]
    for name, value in command.env.items():
        arguments += ["--setenv", name, value]
    if any("\0" in argument for argument in arguments):
        raise ValueError("A variable holds a NUL character, which would end its argument early.")
    return b"".join(os.fsencode(argument) + b"\0" for argument in arguments)


def _watchdog_arguments(command: SandboxCommand) -> bytes:
    spec = {
        "argv": list(command.argv),
        "env": dict(command.env),
        "cwd": str(command.cwd),
        "detach": not command.interactive,
    }
    return json.dumps(spec).encode()


def _first_process(info: int) -> psutil.Process | None:
    """Return the sandbox's first process, or None if bubblewrap failed before starting it."""
    text = b""
    while b"}" not in text and (piece := os.read(info, 4096)):
        text += piece
    return psutil.Process(json.loads(text)["child-pid"]) if text else None
