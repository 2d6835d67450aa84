"""Advances an Occurrence to its decision, and starts at most one Job or Work.

Everything here runs inside the caller's transaction, with the Schedule's row locked.
"""

from dataclasses import replace

from django.db import transaction

from runs.actions import create_work
from runs.lifecycle.next_job import queue_job
from runs.lifecycle.release_freeze import open_releases
from runs.lifecycle.steering import resume
from runs.models import Job, Release
from schedules import findings
from schedules.models import Occurrence, Schedule
from schedules.occurrences.finish import end
from schedules.occurrences.last_work import RETRYABLE, last_work, last_work_state, passed_since, proposed_in_shadow
from schedules.occurrences.tasks import ScheduleTask, task_for, watched_checks
from schedules.occurrences.triage import (
    Decision,
    LastWorkState,
    Status,
    TriageAction,
    TriageInput,
    TriageResult,
    triage,
)
from schedules.work_requests import attach_evidence, missing_profile_error
from works import ledger
from works.actor import Scope
from works.decisions import decide
from works.errors import AgentBoxError
from works.models import CheckRun, Work
from works.models import Decision as WorkDecision
from works.planning.budgets import why_exhausted
from works.vocabulary import Reason, Role
from works.workflows.definitions import WORKFLOWS

CHECKS_PRIORITY = 3


def advance(occurrence: Occurrence, *, tip: str) -> None:
    """Advance an Occurrence that has no Work and no open Job. `watch_checks` runs its checks first, even in shadow."""
    schedule, job = occurrence.schedule, occurrence.job
    if schedule.is_gone or (schedule.paused and occurrence.cause != Occurrence.Cause.PERSON):
        why = f"The Schedule was {'removed' if schedule.is_gone else 'paused'}."
        return conclude(occurrence, TriageResult(Decision.NOTHING_TO_DO, why, Status.SKIPPED))
    shadow = occurrence.shadow or schedule.shadow
    ledger.change(occurrence, "looked", occurrence.actor, revision=occurrence.revision or tip, shadow=shadow)
    if schedule.kind != Schedule.Kind.WATCH_CHECKS or (job and job.result):
        return _decide(occurrence, tip)
    if job and job.status == Job.Status.CANCELLED and (job.asked_to_end or not job.started_at):
        return conclude(occurrence, TriageResult(Decision.NOTHING_TO_DO, "Its checks were cancelled.", Status.SKIPPED))
    if job and occurrence.decision:
        return conclude(occurrence, triage(TriageInput("The checks were interrupted twice.", problem=job.reason)))
    if job:
        decision, reason = Decision.RETRY_INFRASTRUCTURE_FAILURE, f"The checks were interrupted. {job.reason}"
        ledger.change(occurrence, "decided", occurrence.actor, decision=decision, reason=reason)
    return _run_checks(occurrence)


def _run_checks(occurrence: Occurrence) -> None:
    """Queue the watched checks, with the same Grants as a repair would get, so that both see the same failure."""
    schedule = occurrence.schedule
    arguments = {
        "checks": [check.model_dump() for check in watched_checks(schedule)],
        "revision": occurrence.revision,
        "withheld": schedule.withheld,
        "occurrence": occurrence.id,
    }
    actor = occurrence.actor
    job = queue_job(Job.Kind.COMMAND, actor, project=schedule.project, priority=CHECKS_PRIORITY, arguments=arguments)
    ledger.change(occurrence, "checking", actor, job=job)


def _decide(occurrence: Occurrence, tip: str) -> None:
    task, actor = task_for(occurrence), occurrence.actor
    earlier = last_work(occurrence, task.key) if task.key else None
    snapshot = _snapshot(occurrence, task, earlier, tip)
    verdict, earlier = triage(snapshot), earlier if snapshot.earlier_state else None
    ledger.change(occurrence, "triaged", actor, key=task.key, evidence=task.evidence, work=earlier)
    if verdict.act == TriageAction.CREATE and (
        error := missing_profile_error(occurrence.schedule.project, task.request)
    ):
        warned = replace(verdict, reason=f"{verdict.reason} {error}")
        verdict = warned if occurrence.shadow else triage(replace(snapshot, problem=error))
    if verdict.act is None or occurrence.shadow:
        if task.finding and earlier and verdict.status != Status.SKIPPED:
            # The confirming check already has a repair. If that misses this Finding, a later scan reports it again.
            ledger.change(task.finding, "corroborated", actor, evidence=None)
        return conclude(occurrence, verdict)

    ledger.change(occurrence, "decided", actor, decision=verdict.decision, reason=verdict.reason)
    if earlier and verdict.act == TriageAction.RESUME:
        decide(earlier, WorkDecision.Kind.RETRY, f"Taken up again after: {earlier.get_reason_display()}.", actor)
        resume(earlier, actor)
        work = earlier
    else:
        work = _create(occurrence, task, supersedes=earlier)
    if task.finding:
        findings.mark_promoted(task.finding, work, task.observation, actor)
    return ledger.change(occurrence, "started", actor, work=work, follows_work=True)


def _snapshot(occurrence: Occurrence, task: ScheduleTask, earlier: Work | None, tip: str) -> TriageInput:
    schedule = occurrence.schedule
    earlier_state, problem = last_work_state(earlier, schedule) if earlier else None, task.problem
    if run := task.evidence:
        # If the check has passed since that Work was created, this is a new failure.
        is_new_failure = earlier is not None and passed_since(schedule, run.name, earlier.created_at)
        if earlier and is_new_failure and (earlier_state in RETRYABLE or earlier.reason == Reason.NO_CHANGES):
            earlier_state = LastWorkState.OUTDATED
        elif earlier and is_new_failure and earlier_state in (LastWorkState.READY, LastWorkState.NEEDS_PERSON):
            problem = f"The Work {earlier.mention} is for an earlier failure. Merge, cancel or clean it up."
        elif earlier and not (earlier_state or is_new_failure or earlier.merged_sha):
            earlier_state = LastWorkState.DECLINED
        elif earlier and _merged_since(earlier, run, occurrence, tip):
            earlier_state = LastWorkState.JUST_MERGED
        elif not earlier_state and occurrence.shadow and proposed_in_shadow(occurrence, task.key, run.name):
            earlier_state, earlier = LastWorkState.SHADOW_ONLY, None
    release = open_releases().filter(project=schedule.project_id).first()
    is_ready = release and occurrence.job and (release.status, release.revision) == (Release.Status.READY, tip)
    return TriageInput(
        observation=task.observation,
        need=task.decision,
        writes=bool(task.request) and Role.EXECUTOR in WORKFLOWS[task.request["workflow"]].roles,
        problem=problem,
        earlier_state=earlier_state,
        earlier=f"The Work {earlier.mention}" if earlier else "A repair",
        freeze=f"The Project is frozen for the release {release.name}." if release else "",
        budget_problem=why_exhausted(schedule.budget),
        ready_release=f"The release {release.name} is ready for you to finish." if release and is_ready else "",
    )


def _merged_since(work: Work, run: CheckRun, occurrence: Occurrence, tip: str) -> bool:
    """Whether the check ran on a commit that lacked this repair."""
    is_old = run.revision not in (tip, work.merged_sha)
    return bool(work.merged_sha) and is_old and work.updated_at > min(run.created_at, occurrence.created_at)


def _create(occurrence: Occurrence, task: ScheduleTask, *, supersedes: Work | None) -> Work:
    schedule = occurrence.schedule
    work = create_work(
        project=schedule.project,
        # Owner scope is safe here: an owner wrote these fields, and none of them authorises a merge.
        actor=replace(occurrence.actor, scope=Scope.OWNER),
        occurrence=occurrence.id,
        budget=schedule.budget,
        withheld=schedule.withheld,
        supersedes=supersedes,
        **task.request,
    )
    if task.evidence:
        attach_evidence(work, task.evidence, occurrence.actor)
    return work


def conclude(occurrence: Occurrence, verdict: TriageResult) -> None:
    """Record a decision that starts nothing, and end the Occurrence."""
    ledger.change(occurrence, "decided", occurrence.actor, decision=verdict.decision, reason=verdict.reason)
    end(occurrence, verdict.status)


def advance_or_fail(occurrence: Occurrence, *, tip: str, problem: str = "") -> None:
    """Advance the Occurrence, or fail it as needing the user on an error or a `problem` (why there is no `tip`)."""
    try:
        if not problem:
            with transaction.atomic():
                return advance(occurrence, tip=tip)
    except AgentBoxError as error:
        problem = error.detail
        occurrence.refresh_from_db()
    return conclude(occurrence, triage(TriageInput("", problem=problem)))
