"""Runs the web and worker processes, restarts one that dies, and stops both."""

import errno
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable

from agentbox.children import Child
from works.errors import EnvironmentFault

STOP_PATIENCE_S = 9.5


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
    """Returns a test for whether this process was asked to stop: by a signal, or by the death of its supervisor."""
    reasons: list[object] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a closed terminal is no reason to stop.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: reasons.append(received))
    if supervised:
        threading.Thread(target=lambda: reasons.append(os.read(0, 1)), daemon=True).start()
    return lambda: bool(reasons)


class _Service:
    def __init__(self, *arguments: str, keep_fds: tuple[int, ...] = ()) -> None:
        self._arguments = (*arguments, "--supervised")
        self._keep_fds = keep_fds
        self._pause_s = 0.0
        self._restart_at: float | None = None
        self._start(afresh=False)

    def _start(self, *, afresh: bool) -> None:
        self.child = Child(self._arguments, keep_fds=self._keep_fds, afresh=afresh)
        self._started_at, self._restart_at = time.monotonic(), None

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self._restart_at is None and (status := self.child.status()) is not None:
            self.child.ask_to_stop()
            # One that keeps dying at once is not restarted in a tight loop.
            self._pause_s = min(max(2 * self._pause_s, 0.25), 5) if now - self._started_at < 5 else 0
            self._restart_at = now + self._pause_s
            print(f"The {self._arguments[0]} process ended (status {status}). Restarting it.", file=sys.stderr)
        if self._restart_at is not None and now >= self._restart_at:
            # The installed code may have changed since, and a copy of this process would mix the old with the new.
            self._start(afresh=True)


def supervise(listener: socket.socket, should_stop: Callable[[], bool], *, started: Callable[[], None]) -> None:
    # The socket stays open here, so that requests wait for a restarting web process instead of failing.
    services = [_Service("web", "--fd", str(listener.fileno()), keep_fds=(listener.fileno(),)), _Service("worker")]
    try:
        started()
        while not should_stop():
            for service in services:
                service.keep_alive()
            time.sleep(0.1)
    finally:
        children = [service.child for service in services]
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_PATIENCE_S
        while time.monotonic() < deadline and any(child.status() is None for child in children):
            time.sleep(0.01)
        for child in children:
            child.kill()
