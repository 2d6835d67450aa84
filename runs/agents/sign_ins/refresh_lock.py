"""Makes agents that have a refresh lock of their own take turns, although they share no folder.

The agent's lock is a folder beside the folder of its copy. We hold it, and give it up only during that agent's turn.
While it waits, the agent rereads its copy, so it finds another agent's refresh instead of making its own.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from runs.agents.sign_ins.loan import POLL_S, Loan
from runs.agents.sign_ins.store import LOCK_PATIENCE_S
from works.system import files

# The agent tries for its lock every 1 to 2 s.
OFFER_S = 3
# The agent breaks a lock that is not renewed. One dated this far ahead holds even if the worker freezes.
_NEVER_STALE_S = 365 * 24 * 3600
# Writing a file changes its folder too, within this time.
_ONE_WRITE_NS = 50_000_000


class RefreshLock:
    def __init__(self, loan: Loan) -> None:
        self._loan = loan
        self._file = loan.copy.config_dir / next(iter(loan.copy.paths.values()))
        self._lock = Path(f"{self._file.parent}.lock")
        self._answered_ns = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._give_turns, name="sign-in", daemon=True)

    @contextmanager
    def serving(self) -> Iterator[Callable[[], None]]:
        """Yield a function that waits for any refresh under way. Call it before the agent is ended."""
        # A killed agent leaves its locks behind.
        for stale in (self._lock, *self._file.parent.glob(".*.lock")):
            files.remove(stale)
        self._take()
        self._answered_ns = self._file.parent.lstat().st_mtime_ns
        self._thread.start()
        try:
            yield self._settle
        finally:
            self._settle()

    def _settle(self) -> None:
        """Give no more turns, and wait for a refresh that is under way. Ending the agent in one would lose it."""
        self._closing.set()
        self._thread.join()

    def _give_turns(self) -> None:
        while not self._closing.wait(POLL_S):
            # The agent may have done anything to its folder.
            with suppress(OSError):
                if self._is_wanted():
                    with self._loan.store.turn_to_refresh():
                        self._loan.synchronise()
                        if self._is_wanted() and not self._closing.is_set():
                            self._offer()
                            self._loan.synchronise()

    def _is_wanted(self) -> bool:
        """With each try, the agent makes and removes a second lock beside its file, which changes that folder."""
        changed_ns = self._file.parent.lstat().st_mtime_ns
        return changed_ns != self._answered_ns and changed_ns > self._file.lstat().st_ctime_ns + _ONE_WRITE_NS

    def _offer(self) -> None:
        written_ns, began = self._file.lstat().st_ctime_ns, time.monotonic()
        try:
            self._lock.rmdir()
            while time.monotonic() < began + OFFER_S and self._file.lstat().st_ctime_ns == written_ns:
                if self._closing.wait(POLL_S):
                    break
        finally:
            while not self._take() and time.monotonic() < began + LOCK_PATIENCE_S:
                time.sleep(POLL_S)
            self._answered_ns = self._file.parent.lstat().st_mtime_ns

    def _take(self) -> bool:
        try:
            self._lock.mkdir()
        except FileExistsError:
            return False
        os.utime(self._lock, (time.time() + _NEVER_STALE_S,) * 2, follow_symlinks=False)
        return True
