"""Takes samples, and words them."""

import http.client
import math
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import closing

MIB = 1 << 20


def p95(samples: Sequence[float]) -> float:
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f} ms"


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """By turns, so that a busy moment counts against each alike."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*samples, strict=True)]


def timed_get(port: int, path: str, token: str = "", *, cookie: str = "") -> float:
    """From the request's first byte to the answer's last, with a client that costs next to nothing itself."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.connect()
        start = time.monotonic()
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {"Cookie": cookie})
        response = connection.getresponse()
        body = response.read()
        elapsed = time.monotonic() - start
    if response.status != 200:
        raise ConnectionError(f"{path} answered {response.status}: {body[:200]!r}")
    return elapsed


def wait_until_ready(port: int) -> None:
    deadline = time.monotonic() + 120
    while True:
        try:
            timed_get(port, "/ready")
            return
        except ConnectionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)
