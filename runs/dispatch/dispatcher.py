"""The only code that admits a Job. It grants the leases, parks idle agents, and notes on a Work why it waits."""

import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from runs.dispatch.fair_order import Ticket
from runs.dispatch.gates import WaitReason
from runs.dispatch.queue_state import QueueEntry, front_entries, queue_entries
from runs.dispatch.resources import lease_name
from runs.lifecycle.next_job import status_in_queue
from runs.models import Approval, Job, Lease
from works import ledger
from works.actor import Actor, Scope
from works.models import Integration, Work
from works.planning.overlap import may_collide
from works.vocabulary import Reason

# After a pass over the whole queue, the next one waits this many times as long as that took.
PAUSE_FACTOR = 30
MIN_PAUSE_S, MAX_PAUSE_S = 1.0, 60.0


class Dispatcher:
    """Decides when to admit Jobs: from the front of the queue after each change, and now and then from all of it.

    The whole pass finds what the front does not show, such as the end of a backoff, and updates every waiting Work.
    """

    def __init__(self) -> None:
        self._seen: int | None = None
        self._front_at = self._whole_at = 0.0

    def poll(self) -> list[Job]:
        newest, began = ledger.newest(), time.monotonic()
        if began >= self._whole_at:
            admitted = admit()
            ended = time.monotonic()
            self._whole_at = ended + min(max((ended - began) * PAUSE_FACTOR, MIN_PAUSE_S), MAX_PAUSE_S)
        elif newest != self._seen or began >= self._front_at:
            admitted = admit(front_entries)
        else:
            return []
        # A backoff can end, or memory become free, without any ledger entry.
        self._seen, self._front_at = newest, time.monotonic() + MIN_PAUSE_S
        return admitted


def admit(read_queue: Callable[[], list[QueueEntry]] = queue_entries) -> list[Job]:
    """Admit the Jobs that fit, and return them. The write lock is taken only if there is something to change."""
    if not any(_steps(read_queue())):
        return []
    with transaction.atomic():
        entries = read_queue()
        for step in list(_steps(entries)):
            step()
    return [entry.job for entry in entries if entry.job.admitted_at]


def _steps(entries: list[QueueEntry]) -> Iterator[Callable[[], None]]:
    begun: list[Work] = []
    for entry in entries:
        work = entry.job.work
        if entry.why:
            yield from _wait_updates(entry.job, entry.why)
        elif work and not work.base_sha and work.serialize_overlapping and any(may_collide(work, w) for w in begun):
            # The next pass will report that it overlaps with that Work.
            continue
        elif entry.ticket:
            begun += [work] if work else []
            yield partial(_grant, entry.job, entry.ticket)
    for job in _jobs_to_park(entries):
        yield partial(ledger.change, job, "asked_to_park", _actor(job), asked_to_end=True)


def _actor(job: Job) -> Actor:
    return Actor("dispatcher", Scope.OWNER, request_id=job.request_id, job_id=job.id)


def _grant(job: Job, ticket: Ticket) -> None:
    Lease.objects.bulk_create(Lease(resource=lease_name(need, job.id), job=job) for need in ticket.needs)
    ledger.change(job, "admitted", _actor(job), admitted_at=timezone.now(), reason="")


def _wait_updates(job: Job, why: WaitReason) -> Iterator[Callable[[], None]]:
    """Yield the updates that show why a Job waits. A Work's new detail is not audited: it changes too often."""
    work = job.work
    if why.reason == Reason.BACKOFF:
        return
    if job.reason != why.detail:
        yield partial(_update, job, reason=why.detail)
        if job.kind == Job.Kind.INTEGRATE:
            integration = Integration.objects.get(pk=job.arguments["integration"])
            yield partial(ledger.change, integration, "held", _actor(job), detail=why.detail)
    if work is None or job.kind not in Job.CARRYING:
        return
    if work.reason != why.reason:
        shown = {"status": status_in_queue(why.reason), "reason": why.reason, "reason_detail": why.detail}
        yield partial(ledger.change, work, "held", _actor(job), **shown)
    elif work.reason_detail != why.detail:
        yield partial(_update, work, reason_detail=why.detail)


def _update(record: Job | Work, **fields: str) -> None:
    type(record).objects.filter(pk=record.pk).update(**fields)


def _jobs_to_park(entries: list[QueueEntry]) -> list[Job]:
    """For each Job that waits for a slot, pick a Job that holds the slot and has long waited for an approval."""
    holds = [entry.hold for entry in entries if entry.hold]
    if not holds:
        return []
    long_ago = timezone.now() - timedelta(seconds=settings.AGENTBOX_PARK_AFTER_SECONDS)
    unanswered = Approval.objects.filter(status=Approval.Status.PENDING, created_at__lt=long_ago).values("attempt")
    idle = list(
        Job.objects.filter(status=Job.Status.RUNNING, attempt__in=unanswered).order_by("-asked_to_end", "started_at")
    )
    chosen = []
    for hold in holds:
        if job := next((job for job in idle if job.id in hold.holders), None):
            idle.remove(job)
            chosen.append(job)
    return [job for job in chosen if not job.asked_to_end]
