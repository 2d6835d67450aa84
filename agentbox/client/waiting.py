"""Waits for a Work or a Job to come to rest, and says how it came out."""

import time
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import TypeVar

from agentbox.client.api import Api, Json, Unreachable, route

T = TypeVar("T")

POLL_S = 0.5
RESTART_PATIENCE_S = 30


class Ending(IntEnum):
    """As an exit status. 1 is an error, and 2 a wrong use of the command."""

    DONE = 0
    NEEDS_A_PERSON = 3
    GIVEN_UP = 4
    TIMED_OUT = 5


def ending_of(work: Json) -> Ending | None:
    """None while it goes on by itself. So it does once an approval is answered, wherever that is."""
    merge = (work["integration"] or {}).get("status")
    if work["intent"] or work["status"] in ("queued", "running") or work["reason"] == "approval":
        return None
    if work["status"] == "completed":
        if merge in ("queued", "checking"):
            return None
        return Ending.DONE if merge in (None, "merged") else Ending.NEEDS_A_PERSON
    return Ending.GIVEN_UP if work["status"] in ("stopped", "cancelled") else Ending.NEEDS_A_PERSON


def patiently(ask: Callable[[], T]) -> T:
    """A restart of Agent-Box ends no Work, so it ends no wait."""
    deadline = time.monotonic() + RESTART_PATIENCE_S
    while True:
        try:
            return ask()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(POLL_S)


def readings(
    api: Api, path: str, timeout_s: float | None, pause: Callable[[float], None] = time.sleep
) -> Iterator[Json]:
    """The record again and again, at least once."""
    began = time.monotonic()
    while True:
        yield patiently(lambda: api.get(path))
        waited = time.monotonic() - began
        if timeout_s is not None and waited >= timeout_s:
            return
        pause(min(POLL_S + waited / 100, 2))


def until(api: Api, path: str, has_arrived: Callable[[Json], object], timeout_s: float | None) -> Json:
    """The last reading, also when the time has run out."""
    for record in readings(api, path, timeout_s):
        if has_arrived(record):
            break
    return record


def has_ended(job: Json) -> bool:
    return job["status"] not in ("queued", "running")


def needs_someone(work: Json) -> bool:
    return ending_of(work) is not None or work["reason"] == "approval"


def await_job(api: Api, job_id: str, timeout_s: float | None = None) -> Json:
    return until(api, route("jobs", job_id), has_ended, timeout_s)
