"""Runs the web and worker processes, restarts one that dies, and stops both."""

import errno
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable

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


class _Child:
    def __init__(self, *arguments: str, pass_fds: tuple[int, ...] = ()) -> None:
        self._arguments = arguments
        self._pass_fds = pass_fds
        self._pause_s = 0.0
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        # -P: the folder that we were started in may hold a package with the name of one of ours.
        argv = [sys.executable, "-P", "-m", "agentbox", *self._arguments, "--supervised"]
        # A session of its own, or Ctrl-C would also kill a command that the worker is starting at that instant.
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, pass_fds=self._pass_fds, start_new_session=True)
        self._started_at, self._restart_at = time.monotonic(), None

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self._restart_at is None and self.process.poll() is not None:
            self.ask_to_stop()
            # One that keeps dying at once is not restarted in a tight loop.
            self._pause_s = min(max(2 * self._pause_s, 0.25), 5) if now - self._started_at < 5 else 0
            self._restart_at = now + self._pause_s
            print(
                f"The {self._arguments[0]} process ended (status {self.process.returncode}). Restarting it.",
                file=sys.stderr,
            )
        if self._restart_at is not None and now >= self._restart_at:
            self._start()

    def ask_to_stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()


def supervise(listener: socket.socket, should_stop: Callable[[], bool], *, started: Callable[[], None]) -> None:
    # The socket stays open here, so that requests wait for a restarting web process instead of failing.
    children = [_Child("web", "--fd", str(listener.fileno()), pass_fds=(listener.fileno(),)), _Child("worker")]
    try:
        started()
        while not should_stop():
            for child in children:
                child.keep_alive()
            time.sleep(0.1)
    finally:
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_PATIENCE_S
        for child in children:
            try:
                child.process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.process.kill()
                child.process.wait()
