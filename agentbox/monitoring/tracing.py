"""Follows the ledger in a background task and sends its spans, so that no Job ever waits for the collector.

The position in the ledger is a file in the home. It moves once the collector has the spans, so an outage, a crash or a
shutdown loses none, and its lock lets one worker send at a time.
"""

import fcntl
import logging
import os
import time
from datetime import timedelta

from django.db import Error
from django.utils import timezone

from agentbox.monitoring.otlp import Collector, Rejected, Undelivered
from agentbox.monitoring.spans import TRACED, Span, spans_of
from runs.background import BackgroundTasks
from works import home, ledger
from works.models import LedgerEntry

log = logging.getLogger(__name__)

# Older rows are skipped, so that turning traces on again does not send a backlog.
MAX_AGE = timedelta(days=1)
ROWS_PER_PASS, SPANS_PER_REQUEST = 200, 512
RETRY_PAUSE_S = 5


class TraceSender:
    def __init__(self) -> None:
        self._collector, self._background = Collector(), BackgroundTasks("trace")
        # Where a home that was never traced starts.
        self._start = ledger.newest()
        self._position: int | None = None
        self._retry_at = 0.0
        self._problem = ""

    def poll(self) -> None:
        if time.monotonic() >= self._retry_at and ledger.newest() != self._position:
            self._background.start("traces", self.send)

    def send(self) -> None:
        """Send the next rows' spans, unless another worker is doing that."""
        with open(os.open(home.root() / "traces.position", os.O_RDWR | os.O_CREAT, 0o600), "r+b", 0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return

            def move_to(position: int) -> None:
                os.pwrite(file.fileno(), b"%20d" % position, 0)
                self._position = position

            stored, newest = file.read().strip(), ledger.newest()
            # A restored backup has a shorter ledger.
            move_to(position := min(int(stored) if stored.isdigit() else self._start, newest))
            recent = LedgerEntry.objects.filter(TRACED, created_at__gt=timezone.now() - MAX_AGE)
            entries = list(recent.filter(pk__gt=position, pk__lte=newest).order_by("pk")[:ROWS_PER_PASS])
            spans: list[Span] = []
            for entry in entries:
                spans += _readable_spans(entry)
                if len(spans) >= SPANS_PER_REQUEST or entry is entries[-1]:
                    if not self._deliver(spans):
                        return
                    move_to(entry.pk)
                    spans = []
            if len(entries) < ROWS_PER_PASS:
                move_to(newest)

    def _deliver(self, spans: list[Span]) -> bool:
        """Returns False if the spans must be sent again."""
        for first in range(0, len(spans), SPANS_PER_REQUEST):
            try:
                self._collector.send(spans[first : first + SPANS_PER_REQUEST])
            except Rejected as error:
                self._report(f"Spans were dropped. {error.detail}")
            except Undelivered as error:
                self._report(f"Traces are held back. {error.detail}")
                self._retry_at = time.monotonic() + RETRY_PAUSE_S
                return False
            else:
                self._report("")
        return True

    def _report(self, problem: str) -> None:
        """Log only a change, so that an outage takes two lines."""
        if problem != self._problem:
            log.warning("%s", problem or "The collector takes traces again.")
        self._problem = problem


def _readable_spans(entry: LedgerEntry) -> list[Span]:
    """The row's spans up to a damaged event log or record, which must not hold up the other rows."""
    spans: list[Span] = []
    try:
        spans.extend(spans_of(entry))
    except Error:
        raise
    except Exception:
        log.exception("Not all spans of the ledger row %s could be read.", entry.pk)
    return spans
