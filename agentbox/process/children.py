"""Starts an `agentbox` command as a child process, which runs until its standard input is closed."""

import gc
import multiprocessing
import os
import runpy
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


class Child:
    def __init__(self, arguments: Sequence[str], *, keep_fds: Sequence[int], new_interpreter: bool) -> None:
        """Unless `new_interpreter`, the child is a fork of this process, which saves loading Django again.

        The caller must have no database connection open, since both processes would then use it.
        """
        their_end, our_end = os.pipe()
        self.stdin = os.fdopen(our_end, "wb")
        # The garbage collector would otherwise write to every object, and so copy the pages that the processes share.
        gc.freeze()
        self.process = multiprocessing.get_context("fork").Process(
            target=_run, args=(arguments, their_end, keep_fds, new_interpreter)
        )
        self.process.start()
        os.close(their_end)


def name_this_process(name: str) -> None:
    """Set the name that `top` and `pgrep` show, since a fork has the supervisor's command line."""
    with suppress(OSError):
        Path("/proc/self/comm").write_text(name)


def _run(arguments: Sequence[str], stdin: int, keep_fds: Sequence[int], new_interpreter: bool) -> None:
    # A session of its own, or Ctrl-C would also kill a command that the worker is starting at that instant.
    os.setsid()
    os.dup2(stdin, 0)
    # The other descriptors include the supervisor's locks, and its end of each child's standard input.
    first = 3
    for kept in sorted(keep_fds):
        os.set_inheritable(kept, True)
        os.closerange(first, kept)
        first = kept + 1
    os.closerange(first, os.sysconf("SC_OPEN_MAX"))
    # On macOS, system libraries can crash in a forked process.
    if new_interpreter or sys.platform != "linux":
        # -P: the folder that we were started in may hold a package with the name of one of ours.
        os.execv(sys.executable, [sys.executable, "-P", "-m", "agentbox", *arguments])
    sys.argv[1:] = arguments
    runpy.run_module("agentbox", run_name="__main__")
