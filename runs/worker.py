"""The worker process: the dispatcher, recovery and heartbeats, around the threads that run Jobs."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterable
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from runs.claims import Claim, claim_job, lease_time
from runs.dispatch import dispatcher
from runs.elsewhere import Poller
from runs.execution import execute
from runs.models import Job, Lease, Worker
from runs.queue import Queue
from runs.recovery import Recovery, forget_old_workers
from runs.releases.watching import Watcher
from works.models import LedgerEntry

log = logging.getLogger(__name__)

DISPATCH_INTERVAL_S = 0.1
RECOVERY_INTERVAL_S = 1.0
SHUTDOWN_PATIENCE_S = 8.0


class WorkerProcess:
    def __init__(self, chores: Iterable[Callable[[], None]] = ()) -> None:
        """`chores` are called every second, and must return at once."""
        self._shutting_down = threading.Event()
        self._job_ended = threading.Event()
        self._claims: dict[int, Claim] = {}
        self._recovery = Recovery()
        self._queue = Queue(self._run_job)
        self._chores = [self._recover, Watcher().look_around, Poller().look_around, *chores]
        self._dispatched_up_to: int | None = None
        self._record = Worker(host=socket.gethostname(), pid=os.getpid(), seen_at=timezone.now())

    def run(self, should_stop: Callable[[], bool]) -> None:
        forget_old_workers()
        self._record.save()
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        self._queue.start()
        next_recovery = 0.0
        while not should_stop():
            self._job_ended.clear()
            self._survive(self._dispatch)
            if time.monotonic() >= next_recovery:
                for chore in self._chores:
                    self._survive(chore)
                # Time alone ends a backoff and frees memory.
                self._dispatched_up_to = None
                next_recovery = time.monotonic() + RECOVERY_INTERVAL_S
            self._job_ended.wait(DISPATCH_INTERVAL_S)
        self._shut_down()

    def _shut_down(self) -> None:
        """Running Jobs save their files and queue themselves again. One that is too slow is left to recovery."""
        self._shutting_down.set()
        self._queue.stop_taking_jobs()
        deadline = time.monotonic() + SHUTDOWN_PATIENCE_S
        while self._claims and time.monotonic() < deadline:
            time.sleep(0.02)

    def _run_job(self, job_id: str) -> None:
        try:
            if not self._shutting_down.is_set() and (claim := claim_job(job_id, self._record, self._shutting_down)):
                self._claims[threading.get_ident()] = claim
                execute(claim)
        finally:
            self._claims.pop(threading.get_ident(), None)
            self._job_ended.set()
            connection.close()

    def _dispatch(self) -> None:
        newest = LedgerEntry.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
        if newest != self._dispatched_up_to:
            self._wake(dispatcher.admit())
            self._dispatched_up_to = newest

    def _wake(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._queue.wake(job.id)

    def _recover(self) -> None:
        running_here = {claim.job.id for claim in list(self._claims.values())}
        self._wake(self._recovery.reclaim(running_here=running_here))
        # Admitted a while ago, yet in no queue: the message was lost. A second message does no harm.
        overdue = timezone.now() - timedelta(seconds=RECOVERY_INTERVAL_S)
        forgotten = list(Job.objects.filter(status=Job.Status.QUEUED, admitted_at__lt=overdue))
        if forgotten and self._queue.is_empty():
            self._wake(forgotten)

    def _keep_beating(self) -> None:
        while True:
            time.sleep(lease_time().total_seconds() / 5)
            self._survive(self._beat)

    @transaction.atomic
    def _beat(self) -> None:
        """Only the leases of Jobs that a thread is running, so that one whose thread died expires."""
        now = self._record.seen_at = timezone.now()
        self._record.save()
        for claim in list(self._claims.values()):
            Lease.objects.filter(job=claim.job, token=claim.job.token).update(expires_at=now + lease_time())

    def _survive(self, step: Callable[[], None]) -> None:
        """A locked database or a full disk must not end the loop."""
        try:
            step()
        except Exception as error:
            if "database is locked" in str(error):
                log.warning("The database is locked. Still waiting.")
            else:
                log.exception("A step of the worker's loop failed. It is tried again.")
            connection.close()
            time.sleep(0.5)
