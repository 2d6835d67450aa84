"""The lock that a process holds on a worktree for as long as any of its descendants lives.

A fencing token guards our records, but not an agent's file writes. This lock does.
"""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from runs.sandbox.process import end_launcher, is_launcher


@contextlib.contextmanager
def acquire(path: Path, *, verify_claim: Callable[[], None], evict: bool) -> Iterator[int]:
    """Yield the locked descriptor, for a child to inherit. Ours is closed afterwards, so only the child holds it.

    It waits for as long as the claim holds. Only recovery evicts: the holder's worker is then dead or frozen.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not _try_lock(descriptor):
            # In this order, because a holder that was seen while the claim still held cannot be a successor's.
            holders = _holders(path) if evict else []
            verify_claim()
            for holder in holders:
                end_launcher(holder)
            time.sleep(0.05)
        verify_claim()
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _holders(path: Path) -> list[psutil.Process]:
    """Found by the open file, not by a recorded id: a worker can die before it has recorded anything."""
    holders = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if is_launcher(process) and str(path) in (file.path for file in process.open_files()):
                holders.append(process)
    return holders
