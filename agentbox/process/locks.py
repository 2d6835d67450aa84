"""Locks on the home, which the kernel releases however their holder ends."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from agentbox.bootstrap import last_address
from works import home
from works.errors import EnvironmentFault


@contextmanager
def _locked(name: str, mode: int, refusal: str) -> Iterator[None]:
    with (home.root() / name).open("a") as lock:
        try:
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EnvironmentFault(refusal) from None
        yield


def sole_supervisor() -> AbstractContextManager[None]:
    refusal = (
        f"Agent-Box is already running on the home {home.root()}, at {last_address()}. "
        "`agentbox login` prints a new sign-in link. For a second instance, set another AGENTBOX_HOME."
    )
    return _locked("up.lock", fcntl.LOCK_EX, refusal)


def home_in_use() -> AbstractContextManager[None]:
    refusal = f"A backup is being restored into {home.root()}. Start again when that is done."
    return _locked("use.lock", fcntl.LOCK_SH, refusal)


def exclusive_home() -> AbstractContextManager[None]:
    refusal = f"Agent-Box is running on {home.root()}. Stop it first, or set another AGENTBOX_HOME."
    return _locked("use.lock", fcntl.LOCK_EX, refusal)
