"""Runs the web and worker processes, restarts one that dies, and stops both."""

import errno
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from agentbox.process.children import Child
from works.errors import EnvironmentFault

STOP_TIMEOUT_S = 9.5
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise EnvironmentFault(
                f"The port {port} on {host} is in use. Stop what has it, or pass another --port."
            ) from error
        raise EnvironmentFault(
            f"Cannot listen on {host}:{port}: {error.strerror}. Pass another --host or --port."
        ) from error


def address_of(listener: socket.socket, host: str) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"


def stop_request(*, supervised: bool = False) -> Callable[[], bool]:
    """Return a function that says whether this process must stop: after a signal, or once its supervisor has died."""
    reasons: list[object] = []
    for number in STOP_SIGNALS:
        # Under nohup, a closed terminal is no reason to stop.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: reasons.append(received))
    if supervised:
        threading.Thread(target=lambda: reasons.append(os.read(0, 1)), daemon=True).start()
    return lambda: bool(reasons)


class _Service:
    """A child that is restarted whenever it ends."""

    def __init__(self, *arguments: str, keep_fds: Sequence[int] = ()) -> None:
        self._name = arguments[0]
        self._start = partial(Child, [*arguments, "--supervised"], keep_fds=keep_fds)
        self.child, self._started_at = self._start(new_interpreter=False), time.monotonic()
        self._delay_s = 0.0
        self._restart_at: float | None = None

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self._restart_at is None and (status := self.child.process.exitcode) is not None:
            self.child.stdin.close()
            # Back off, so that a child that keeps dying at once is not restarted in a tight loop.
            self._delay_s = min(max(2 * self._delay_s, 0.25), 5) if now - self._started_at < 5 else 0
            self._restart_at = now + self._delay_s
            print(f"The {self._name} process ended (status {status}). Restarting it.", file=sys.stderr)
        if self._restart_at is not None and now >= self._restart_at:
            # The installed code may have changed since, and a fork of this process would mix the old with the new.
            self.child, self._started_at, self._restart_at = self._start(new_interpreter=True), now, None


def supervise(listener: socket.socket, should_stop: Callable[[], bool], *, started: Callable[[], None]) -> None:
    # The socket stays open here, so that requests wait for a restarting web process instead of failing.
    fd = listener.fileno()
    services = [_Service("web", "--fd", str(fd), keep_fds=[fd]), _Service("worker")]
    try:
        started()
        while not should_stop():
            for service in services:
                service.keep_alive()
            time.sleep(0.1)
    finally:
        _stop([service.child for service in services])


def _stop(children: list[Child]) -> None:
    for child in children:
        child.stdin.close()
    deadline = time.monotonic() + STOP_TIMEOUT_S
    while time.monotonic() < deadline and any(child.process.is_alive() for child in children):
        time.sleep(0.01)
    for child in children:
        child.process.kill()
        child.process.join()
