"""Determines the task for each kind of Schedule, before triage applies any limits."""

from dataclasses import dataclass, field

from schedules import findings, work_requests
from schedules.models import Finding, Occurrence, Schedule
from schedules.occurrences.last_work import RETRYABLE, check_key, last_work_state
from schedules.occurrences.triage import Decision
from works.errors import EnvironmentFault
from works.evidence.checks import ALL_STAGES, MERGE_STAGES, Check, declared_checks
from works.models import CheckRun


@dataclass(frozen=True)
class ScheduleTask:
    observation: str
    decision: Decision | None = None
    key: str = ""
    request: work_requests.Request = field(default_factory=dict)
    evidence: CheckRun | None = None
    finding: Finding | None = None
    problem: str = ""


def watched_checks(schedule: Schedule) -> list[Check]:
    """The checks that the policy names, or by default those that a merge must pass."""
    names = schedule.guards.checks
    declared = declared_checks(schedule.project, ALL_STAGES if names else MERGE_STAGES)
    if unknown := set(names) - {check.name for check in declared}:
        raise EnvironmentFault(f"{schedule.project.name} has no check named {min(unknown)}. Choose others to watch.")
    if not declared:
        raise EnvironmentFault(f"{schedule.project.name} has no check to watch. Add one in its settings.")
    return [check for check in declared if check.name in names or not names]


def obstacle_of(schedule: Schedule) -> str:
    """Why the Schedule could not do its job if it ran now, or ""."""
    workflow = "explore" if schedule.kind == Schedule.Kind.SCAN else schedule.workflow
    try:
        if schedule.kind == Schedule.Kind.WATCH_CHECKS:
            watched_checks(schedule)
    except EnvironmentFault as error:
        return error.detail
    return work_requests.missing_profile_error(schedule.project, schedule.work | {"workflow": workflow})


def task_for(occurrence: Occurrence) -> ScheduleTask:
    schedule = occurrence.schedule
    if schedule.kind == Schedule.Kind.WATCH_CHECKS:
        return _after_checks(occurrence)
    if schedule.kind == Schedule.Kind.SCAN:
        return _fix_task(occurrence) or _scan_task(occurrence)
    return ScheduleTask(
        "It is due.", Decision.RUN_TEMPLATE, f"template:{schedule.id}", work_requests.template(schedule)
    )


def _after_checks(occurrence: Occurrence) -> ScheduleTask:
    schedule, job, commit = occurrence.schedule, occurrence.job, occurrence.revision[:12]
    assert job
    if job.status == job.Status.SUCCEEDED:
        return ScheduleTask(f"The checks pass at {commit}.")
    run = CheckRun.objects.filter(job_id=job.id, status__in=CheckRun.RED).first()
    if run is None:
        return ScheduleTask(f"The checks could not run at {commit}.", problem=job.reason)
    observation, key = f"The check “{run.name}” fails at {commit}.", check_key(schedule.branch, run.name)
    return ScheduleTask(observation, Decision.CREATE_BUG_WORK, key, work_requests.repair(schedule, run), evidence=run)


def _fix_task(occurrence: Occurrence) -> ScheduleTask | None:
    """The task for the next Finding, if any. One fix runs at a time; scans continue while it waits for the user."""
    schedule = occurrence.schedule
    fixes = schedule.occurrences.filter(follows_work=True).exclude(work__workflow="explore")
    last = fixes.order_by("created_at").last()
    earlier = last.work if last else None
    earlier_state = last_work_state(earlier, schedule) if earlier else None
    if earlier_state in RETRYABLE and (finding := schedule.findings.filter(work=earlier).first()):
        why = finding.reason
    elif earlier_state is None and (next_up := findings.confirmed(schedule)):
        finding, why = next_up
    else:
        return None
    key = check_key(schedule.branch, finding.evidence.name) if finding.evidence else f"finding:{finding.id}"
    return ScheduleTask(
        why, Decision.CREATE_BUG_WORK, key, work_requests.fix_finding(finding), finding.evidence, finding
    )


def _scan_task(occurrence: Occurrence) -> ScheduleTask:
    schedule, commit = occurrence.schedule, occurrence.revision[:12]
    key = f"scan:{schedule.id}"
    if occurrence.cause == Occurrence.Cause.FINDING:
        return ScheduleTask("No Finding is left to promote.")
    scans, revision = schedule.occurrences.filter(key=key), occurrence.revision
    was_scanned = scans.filter(work__base_sha=revision, work__status="completed").exists() or (
        occurrence.shadow and scans.filter(revision=revision, shadow=True, decision=Decision.CREATE_CANDIDATE).exists()
    )
    if was_scanned and occurrence.cause != Occurrence.Cause.PERSON:
        return ScheduleTask(f"{schedule.branch} is still at {commit}, as at the last scan.")
    return ScheduleTask(
        f"{schedule.branch} is at {commit}.", Decision.CREATE_CANDIDATE, key, work_requests.scan(schedule)
    )


def has_finding_to_fix(occurrence: Occurrence) -> bool:
    return occurrence.schedule.kind == Schedule.Kind.SCAN and _fix_task(occurrence) is not None
