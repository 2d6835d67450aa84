"""Polls a Work or a Job until it ends or needs a person, and classifies the outcome."""

import time
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import TypeVar

from agentbox.client.api import Api, Json, Unreachable, route

T = TypeVar("T")

POLL_S = 0.5
RESTART_PATIENCE_S = 30
_STEPS_WHEN_DONE = ("none", "choose", "merge", "open_pull_request", "update_pull_request", "see_pull_request")


class Ending(IntEnum):
    """The outcome of a wait, as an exit status. 1 is an error, and 2 a usage error."""

    DONE = 0
    NEEDS_A_PERSON = 3
    GIVEN_UP = 4
    TIMED_OUT = 5


def ending_of(work: Json) -> Ending | None:
    """The Work's outcome. None while it is active or awaits an approval, which anyone may answer elsewhere."""
    step = work["next_step"]["code"]
    if step in ("wait", "approve"):
        return None
    if work["status"] in ("stopped", "cancelled"):
        return Ending.GIVEN_UP
    return Ending.DONE if step in _STEPS_WHEN_DONE and not work["standing"]["needs_you"] else Ending.NEEDS_A_PERSON


def patiently(ask: Callable[[], T]) -> T:
    """Call `ask`, retrying while the server is unreachable, so that a wait survives a restart."""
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
    """Poll a record until the timeout, yielding it at least once."""
    began = time.monotonic()
    while True:
        yield patiently(lambda: api.get(path))
        waited = time.monotonic() - began
        if timeout_s is not None and waited >= timeout_s:
            return
        pause(min(POLL_S + waited / 100, 2))


def until(api: Api, path: str, has_arrived: Callable[[Json], object], timeout_s: float | None) -> Json:
    """Poll a record until `has_arrived` or the timeout, and return its last state."""
    for record in readings(api, path, timeout_s):
        if has_arrived(record):
            break
    return record


def has_ended(job: Json) -> bool:
    return job["status"] not in ("queued", "running")


def needs_someone(work: Json) -> bool:
    return bool(work["next_step"]["code"] != "wait")


def has_settled(comparison: Json) -> bool:
    """Whether a Comparison's candidates have ended, or wait for a person to start them or to accept their plan."""
    steps = {each["next_step"] for each in comparison["candidates"]}
    return comparison["status"] != "running" or "accept_plan" in steps or steps == {"start"}


def await_job(api: Api, job_id: str, timeout_s: float | None = None) -> Json:
    return until(api, route("jobs", job_id), has_ended, timeout_s)
