"""Ends an Occurrence, and applies any resulting backoff, cooldown or pause to its Schedule.

Everything here runs inside the caller's transaction, with the Schedule's row locked.
"""

from datetime import timedelta

from django.template.defaultfilters import pluralize
from django.utils import timezone

from runs.lifecycle.next_job import queue_cleanup
from runs.lifecycle.steering import cancel
from runs.models import Job
from schedules import findings
from schedules.models import Occurrence, Schedule
from schedules.occurrences.last_work import FAILURES
from schedules.occurrences.triage import Decision, Status
from works import ledger
from works.actor import Actor
from works.models import Work
from works.vocabulary import Reason
from works.vocabulary import Status as WorkStatus

# If a commit's Occurrence was skipped or failed, retry after this delay, unless a newer commit arrives first.
RETRY_DELAY = timedelta(hours=1)


def is_idle(work: Work) -> bool:
    return work.status not in (WorkStatus.QUEUED, WorkStatus.RUNNING) and work.reason != Reason.APPROVAL


def end_with_work(occurrence: Occurrence, work: Work) -> None:
    if work.status == WorkStatus.WAITING and work.reason in FAILURES:
        return end(occurrence, Status.FAILED, f"{work.get_reason_display()}. {work.reason_detail}")
    return end(occurrence, Status.DONE, _outcome(occurrence, work))


def _outcome(occurrence: Occurrence, work: Work) -> str:
    if work.reason == Reason.NO_CHANGES and occurrence.schedule.kind == Schedule.Kind.TEMPLATE:
        cancel(work, occurrence.actor)
        return "Nothing had to change."
    if work.status == WorkStatus.WAITING:
        return f"{work.get_reason_display()}."
    if work.status != WorkStatus.COMPLETED:
        return f"The Work was {work.status}."
    if work.writes:
        return "The Work completed." if work.is_delivered else "The Work completed, for you to review and merge."
    return collect_report(occurrence, work)


def collect_report(occurrence: Occurrence, work: Work) -> str:
    """Clean up a completed Explorer's worktree, record any Findings, and return the Occurrence's outcome."""
    queue_cleanup(work, occurrence.actor)
    is_scan = occurrence.schedule.kind == Schedule.Kind.SCAN
    return findings.record_scan(occurrence, work) if is_scan else "The Explorer's report is ready."


def end(occurrence: Occurrence, status: Occurrence.Status, outcome: str = "") -> None:
    schedule, actor, now = occurrence.schedule, occurrence.actor, timezone.now()
    policy, work = schedule.guards, occurrence.work if occurrence.follows_work else None
    ledger.change(occurrence, "ended", actor, status=status, outcome=outcome, ended_at=now)

    is_green = bool(occurrence.job and occurrence.job.status == Job.Status.SUCCEEDED)
    delay = timedelta(minutes=policy.cooldown_minutes if work else 0)
    if status == Status.FAILED:
        ledger.change(schedule, "failed", actor, failures=schedule.failures + 1)
        delay = max(delay, policy.backoff(schedule.failures))
    elif status == Status.DONE and occurrence.decision != Decision.HUMAN_ATTENTION_REQUIRED:
        ledger.change(schedule, "recovered", actor, failures=0, not_before=None)
    if delay:
        ledger.change(schedule, "resting", actor, not_before=now + delay)
    if schedule.timing.on_commit and schedule.status == Schedule.Status.ACTIVE:
        if status != Status.DONE:
            ledger.change(schedule, "deferred", actor, next_at=now + (delay or RETRY_DELAY))
        elif _left_its_commit_unscanned(occurrence):
            ledger.change(schedule, "deferred", actor, next_at=now)

    if status == Status.FAILED and schedule.failures >= policy.max_failures:
        times = "once" if schedule.failures == 1 else f"{schedule.failures} times in a row"
        pause(schedule, actor, f"It failed {times}.")
    elif policy.stop_when_green and is_green:
        pause(schedule, actor, "The checks pass, and it is set to stop when they do.")
    elif why := stop_reason(schedule):
        pause(schedule, actor, why)


def _left_its_commit_unscanned(occurrence: Occurrence) -> bool:
    """Whether a commit-triggered scan instead fixed a Finding or resumed the scan of an older commit."""
    work = occurrence.work if occurrence.follows_work else None
    is_scan = occurrence.schedule.kind == Schedule.Kind.SCAN and occurrence.cause == Occurrence.Cause.COMMIT
    return is_scan and work is not None and (work.writes or work.occurrence != occurrence.id)


def stop_reason(schedule: Schedule) -> str:
    """A message if the policy's `stop_at` or `stop_after` has been reached, else ""."""
    policy = schedule.guards
    if policy.stop_at and policy.stop_at <= timezone.now():
        return "Its stop time has passed."
    ran = schedule.occurrences.filter(shadow=False, status__in=(Status.DONE, Status.FAILED))
    if policy.stop_after and ran.count() >= policy.stop_after:
        return f"It is set to stop after {policy.stop_after} live Occurrence{pluralize(policy.stop_after)}."
    return ""


def pause(schedule: Schedule, actor: Actor, why: str = "") -> None:
    """Pause an active Schedule. `why` is set when the pause is automatic."""
    if schedule.status == Schedule.Status.ACTIVE:
        paused = {"status": Schedule.Status.PAUSED, "pause_reason": why, "paused_at": timezone.now()}
        ledger.change(schedule, "paused", actor, next_at=None, **paused)
