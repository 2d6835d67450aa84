"""Detects changes that could end a running Attempt, with one shared query for all Attempts in this process."""

import time
from collections import defaultdict

from asgiref.sync import sync_to_async

from runs.models import Job

CACHE_TTL_S = 0.1

Fingerprint = frozenset[tuple[object, ...]]


class StopSignals:
    """A cached hint. When a Job's fingerprint changes, the caller must check the database itself."""

    def __init__(self) -> None:
        self._fingerprints: dict[str, Fingerprint] = {}
        self._fetched_at = float("-inf")

    async def of(self, job_id: str) -> Fingerprint | None:
        if time.monotonic() - self._fetched_at > CACHE_TTL_S:
            # Set first, so that other callers use the cached value while the query runs.
            self._fetched_at = time.monotonic()
            self._fingerprints = await sync_to_async(_read)()
        return self._fingerprints.get(job_id)


def _read() -> dict[str, Fingerprint]:
    rows = Job.objects.filter(status=Job.Status.RUNNING, kind__in=(Job.Kind.ATTEMPT, Job.Kind.ASK)).values_list(
        "pk",
        "token",
        "asked_to_end",
        "work__intent",
        "work__amendments",
        "work__review_waived_at",
        "work__bindings__role",
        "work__bindings__revision",
    )
    by_job = defaultdict(list)
    for row in rows:
        by_job[row[0]].append(row)
    return {job: frozenset(rows) for job, rows in by_job.items()}


stop_signals = StopSignals()
