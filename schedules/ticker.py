"""Polls the Schedules and advances those that are due. Safe to run in several workers at once."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from django.db import DatabaseError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.background import BackgroundTasks
from runs.models import Job
from schedules.models import Occurrence, Schedule
from schedules.occurrences.create import Cause, open_occurrence, record_due_windows, running_occurrence, why_delayed
from schedules.occurrences.decide import advance_or_fail
from schedules.occurrences.finish import collect_report, end_with_work, is_idle, pause, stop_reason
from schedules.occurrences.tasks import has_finding_to_fix
from schedules.occurrences.windows import due_windows
from works import ledger
from works.errors import EnvironmentFault
from works.models import Work
from works.system.lookups import besides
from works.vocabulary import Status

log = logging.getLogger(__name__)

ACTIVE = Schedule.Status.ACTIVE


class Ticker:
    def __init__(self) -> None:
        self._background = BackgroundTasks("Schedule")

    def poll(self) -> None:
        may_be_due = Q(status=ACTIVE) & (Q(next_at__lte=timezone.now()) | Q(trigger__on_commit=True))
        running = Occurrence.objects.filter(status=Occurrence.Status.RUNNING)
        needs_attention = Q(pk__in=running.values("schedule")) | Q(pk__in=_with_late_reports().values("schedule"))
        for key in Schedule.objects.filter(may_be_due | needs_attention).values_list("pk", flat=True):
            self._background.start(key, partial(tick, key))


def tick(schedule_id: str) -> None:
    """Advance one Schedule. A finished Occurrence is ended first, so that it does not block the next window."""
    try:
        _advance_running(schedule_id)
        _collect_late_reports(schedule_id)
        _open_what_is_due(schedule_id)
        _advance_running(schedule_id)
    except DatabaseError:
        raise
    except Exception as error:
        log.exception("A Schedule is broken, and is paused.")
        _pause_on_error(schedule_id, error)


@contextmanager
def _locked(schedule_id: str) -> Iterator[Schedule]:
    with transaction.atomic():
        yield Schedule.objects.select_for_update().get(pk=schedule_id)


def tip_of(schedule: Schedule) -> tuple[str, str]:
    """Return (the branch's tip, "") or ("", an error message). Runs Git, so call it before the transaction."""
    try:
        tip = schedule.project.repository_at_a_glance.branch_tip(schedule.branch)
    except EnvironmentFault as error:
        return "", error.detail
    return (tip, "") if tip else ("", f"The branch {schedule.branch} no longer exists. Restore it, or choose another.")


def _has_next_step(occurrence: Occurrence) -> bool:
    if occurrence.follows_work and occurrence.work:
        return is_idle(occurrence.work)
    return not (occurrence.job and occurrence.job.status in Job.OPEN)


def _advance_running(schedule_id: str) -> None:
    seen = running_occurrence(Schedule.objects.get(pk=schedule_id))
    if seen is None or not _has_next_step(seen):
        return
    tip, problem = ("", "") if seen.follows_work else tip_of(seen.schedule)
    with _locked(schedule_id) as schedule:
        occurrence = running_occurrence(schedule)
        if occurrence is None or occurrence != seen or not _has_next_step(occurrence):
            return
        if not (occurrence.follows_work and occurrence.work):
            advance_or_fail(occurrence, tip=tip, problem=problem)
            return
        end_with_work(occurrence, occurrence.work)
        if schedule.status == ACTIVE and not occurrence.work.writes and has_finding_to_fix(occurrence):
            open_occurrence(schedule, Cause.FINDING, timezone.now())


def _with_late_reports() -> QuerySet[Occurrence]:
    """The Occurrences whose Explorer completed after they had ended, because the user answered or retried it."""
    explorers = Work.objects.filter(occurrence__gt="", workflow="explore", status=Status.COMPLETED, cleanup="")
    followed = Occurrence.objects.filter(status=Occurrence.Status.RUNNING, follows_work=True).values("work")
    return Occurrence.objects.filter(pk__in=explorers.exclude(pk__in=followed).values("occurrence"))


def _collect_late_reports(schedule_id: str) -> None:
    if (late := _with_late_reports().filter(besides(schedule=schedule_id))).exists():
        with _locked(schedule_id):
            for occurrence in late:
                assert occurrence.work
                outcome = f"{occurrence.outcome}\nLater: {collect_report(occurrence, occurrence.work)}"
                ledger.change(occurrence, "reported", occurrence.actor, outcome=outcome)


def _open_what_is_due(schedule_id: str) -> None:
    seen, now = Schedule.objects.get(pk=schedule_id), timezone.now()
    if seen.status != ACTIVE:
        return
    if seen.project.removed_at or (seen.guards.stop_at and seen.guards.stop_at <= now):
        with _locked(schedule_id) as schedule:
            pause(schedule, schedule.actor(), "" if seen.project.removed_at else stop_reason(schedule))
    elif seen.timing.on_commit:
        _open_for_a_commit(seen, now)
    elif seen.next_at and seen.next_at <= now:
        due = due_windows(seen.timing, first=seen.next_at, now=now)
        with _locked(schedule_id) as schedule:
            if (schedule.next_at, schedule.trigger) == (seen.next_at, seen.trigger):
                record_due_windows(schedule, due)


def _open_for_a_commit(seen: Schedule, now: datetime) -> None:
    """Open an Occurrence for a new tip. If the Schedule is busy or delayed, a later tick picks up the latest commit."""
    if running_occurrence(seen) or why_delayed(seen):
        return
    tip, _ = tip_of(seen)
    if tip == seen.seen_revision and not (seen.next_at and seen.next_at <= now):
        return
    with _locked(seen.id) as schedule:
        unchanged = (schedule.seen_revision, schedule.next_at) == (seen.seen_revision, seen.next_at)
        if unchanged and schedule.status == ACTIVE and not running_occurrence(schedule):
            ledger.change(schedule, "ticked", schedule.actor(), seen_revision=tip, next_at=None)
            open_occurrence(schedule, Cause.COMMIT, now)


def _pause_on_error(schedule_id: str, error: Exception) -> None:
    """Fail the running Occurrence and pause the Schedule, without reading its possibly broken trigger or policy."""
    why = f"Agent-Box could not run this Schedule: {type(error).__name__}. The worker's log has the details."
    with _locked(schedule_id) as schedule:
        if occurrence := running_occurrence(schedule):
            failed = {"status": Occurrence.Status.FAILED, "outcome": why, "ended_at": timezone.now()}
            ledger.change(occurrence, "ended", occurrence.actor, **failed)
        pause(schedule, schedule.actor(), why)
