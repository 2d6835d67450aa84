"""Finds the latest Work that a Schedule created for an Occurrence key, and classifies its state."""

from datetime import datetime

from django.db.models import QuerySet

from schedules.models import Occurrence, Schedule
from schedules.occurrences.triage import Decision, LastWorkState
from works.models import Attempt, Work
from works.planning.dependencies import latest_version
from works.vocabulary import Reason, Status

_OUTSIDE_THE_TASK = (Reason.PROVIDER, Reason.ENVIRONMENT)
RETRYABLE = (LastWorkState.OUT_OF_BUDGET, LastWorkState.INTERRUPTED, LastWorkState.OUTDATED, LastWorkState.GAVE_UP)
FAILURES = (*_OUTSIDE_THE_TASK, Reason.FAILED, Reason.NO_REPORT, Reason.ROUND_LIMIT, Reason.RED_ON_BASE, Reason.BUDGET)


def check_key(branch: str, name: str) -> str:
    """The Occurrence key for a failing check. A Project's Schedules share it, so one failure gets one repair."""
    return f"check:{name}@{branch}"[:200]


def _with_key(occurrence: Occurrence, key: str) -> QuerySet[Occurrence]:
    return Occurrence.objects.filter(key=key, schedule__project=occurrence.schedule.project_id).order_by("created_at")


def last_work(occurrence: Occurrence, key: str) -> Work | None:
    latest = _with_key(occurrence, key).filter(follows_work=True).last()
    return latest_version(latest.work) if latest and latest.work else None


def last_work_state(work: Work, schedule: Schedule) -> LastWorkState | None:
    """Classify the Work, or return None if it is over. A Schedule resumes or replaces only Works under its budget."""
    if work.status == Status.CANCELLED or work.is_delivered:
        return None
    if work.status in (Status.QUEUED, Status.RUNNING):
        return LastWorkState.UNDER_WAY
    if work.cleanup == Work.Cleanup.DONE:
        return None
    if work.status == Status.COMPLETED:
        return LastWorkState.READY
    if work.reason not in FAILURES or work.budget_id != schedule.budget_id:
        return LastWorkState.NEEDS_PERSON
    if schedule.rewritten_at and schedule.rewritten_at > work.created_at:
        return LastWorkState.OUTDATED
    if work.reason == Reason.BUDGET:
        return LastWorkState.OUT_OF_BUDGET
    last = work.attempts.steps().last()
    was_cut_short = work.reason == Reason.FAILED and not (last and last.status == Attempt.Status.FINISHED)
    return LastWorkState.INTERRUPTED if was_cut_short or work.reason in _OUTSIDE_THE_TASK else LastWorkState.GAVE_UP


def passed_since(schedule: Schedule, name: str, moment: datetime) -> bool:
    """Whether any Schedule for the same branch has seen the check `name` pass since `moment`."""
    peers = [each for each in schedule.project.schedules.all() if each.branch == schedule.branch]
    jobs = Occurrence.objects.filter(schedule__in=peers, created_at__gt=moment).values("job")
    return schedule.project.check_runs.filter(job_id__in=jobs, name=name, status="passed").exists()


def proposed_in_shadow(occurrence: Occurrence, key: str, name: str) -> bool:
    """Whether shadow mode has already said that it would repair this failure."""
    said = _with_key(occurrence, key).filter(
        schedule=occurrence.schedule, shadow=True, decision=Decision.CREATE_BUG_WORK
    )
    last = said.last()
    return last is not None and not passed_since(occurrence.schedule, name, last.created_at)
