"""Decides what follows for a Work: its next Job, a wait for a person, or its end.

Everything here runs inside the caller's transaction, with the Work's row locked.
"""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from runs.lifecycle.claims import end_job
from runs.lifecycle.release_freeze import freeze_wait
from runs.models import Approval, Job
from works import ledger
from works.actor import Actor
from works.decisions import undelivered_messages
from works.edits.steps import edit_wait, pending_edits, refuse_pending
from works.models import Comparison, Integration, Work
from works.planning.comparisons import is_due, plan_wait
from works.planning.dependencies import dependency_wait
from works.transitions import Wait, finish
from works.vocabulary import Intent, Phase, Reason, Status

# Waits that need a person's answer rather than a fix. A message answers them, and they survive a stop.
NEEDS_AN_ANSWER = (Reason.QUESTION, Reason.PLAN_APPROVAL, Reason.NO_CHANGES, Reason.NO_REPORT)
JUST_QUEUED = Wait(Reason.CAPACITY, "It starts when a worker has room.")


@dataclass(frozen=True)
class Delay:
    """A pause after which the Work continues by itself."""

    until: datetime
    detail: str
    account: str = ""


def open_job(work: Work) -> Job | None:
    return work.jobs.filter(status__in=Job.OPEN).first()


def queue_job(kind: str, actor: Actor, *, work: Work | None = None, **fields: Any) -> Job:
    owner = {"work": work, "project_id": work.project_id, "priority": work.priority} if work else {}
    return ledger.create(Job(kind=kind, request_id=actor.request_id, **owner, **fields), actor, "kind", "status")


def withdraw_job(work: Work, actor: Actor) -> bool:
    """Cancel the Work's Job unless a worker has begun it. Returns whether the Work is now without one."""
    job = open_job(work)
    if job and job.started_at is None:
        end_job(job, Job.Status.CANCELLED, actor)
        return True
    return job is None


def ask_to_end(job: Job, actor: Actor) -> None:
    """Cancel a Job that does not advance a Work, such as a preview. If it has started, ask it to stop."""
    job.refresh_from_db()
    if job.status == Job.Status.QUEUED and job.started_at is None:
        end_job(job, Job.Status.CANCELLED, actor)
    elif job.status in Job.OPEN:
        ledger.change(job, "asked_to_end", actor, asked_to_end=True)


def set_status(work: Work, status: Status, actor: Actor, *, reason: str = "", detail: str = "", **fields: Any) -> None:
    cleared: dict[str, Any] = {"intent": "", "gaps": [], "paused_wait": None, "awaits_quota": False}
    if reason != Reason.APPROVAL:
        # Expire any requests that a parked Attempt left open.
        for approval in work.approvals.filter(status=Approval.Status.PENDING):
            ledger.change(approval, "expired", actor, status=Approval.Status.EXPIRED)
    ledger.change(work, status, actor, status=status, reason=reason, reason_detail=detail, **(cleared | fields))
    if work.comparison_id and status != Status.RUNNING:
        queue_comparing(Comparison.objects.get(pk=work.comparison_id), actor)


def comparing_job(comparison: Comparison) -> Job | None:
    jobs = Job.objects.filter(project=comparison.project_id, status__in=Job.OPEN, kind=Job.Kind.COMPARE)
    return jobs.filter(arguments__comparison=comparison.id).first()


def queue_comparing(comparison: Comparison, actor: Actor) -> None:
    if is_due(comparison) and not comparing_job(comparison):
        queue_job(Job.Kind.COMPARE, actor, project=comparison.project, arguments={"comparison": comparison.id})


def status_in_queue(reason: str) -> Status:
    return Status.WAITING if reason == Reason.DEPENDENCY_FAILED else Status.QUEUED


def queue_next_job(work: Work, actor: Actor, delay: Delay | None = None) -> Job | None:
    awaited = dependency_wait(work) or plan_wait(work)
    wait = Wait(Reason.BACKOFF, delay.detail) if delay else awaited or freeze_wait(work) or JUST_QUEUED
    for_quota = bool(delay and delay.account)
    set_status(
        work, status_in_queue(wait.reason), actor, reason=wait.reason, detail=wait.detail, awaits_quota=for_quota
    )
    if not withdraw_job(work, actor):
        # A cleanup or a merge is under way, and calls this again when it ends.
        return None
    if work.pending_rewind:
        return queue_job(Job.Kind.REWIND, actor, work=work, not_before=delay and delay.until)
    if work.phase == Phase.TASKS and awaited and work.worktree_path:
        # Its tasks land on its branch, which no worktree may hold meanwhile.
        return queue_cleanup(work, actor, save=True)
    kind = Job.Kind.ATTEMPT if work.role else Job.Kind.EDIT if work.phase == Phase.EDIT else Job.Kind.CHECK
    if work.prepared and kind == Job.Kind.EDIT and not work.merging_target and not pending_edits(work).exists():
        wait_for_person(work, edit_wait(work), actor)
        return None
    held = {"not_before": delay.until, "awaited_account": delay.account} if delay else {}
    return queue_job(Job.Kind.PREPARE if work.needs_setup else kind, actor, work=work, **held)


def queue_deferred(work: Work, actor: Actor) -> None:
    """Queue what was requested of an idle Work while a merge or a checkpoint was running on it."""
    if work.in_queue:
        queue_next_job(work, actor)
    elif work.status == Status.CANCELLED and work.worktree_path:
        queue_cleanup(work, actor)


def wait_for_person(work: Work, wait: Wait, actor: Actor) -> None:
    set_status(
        work,
        Status.WAITING,
        actor,
        reason=wait.reason,
        detail=wait.detail,
        gaps=list(wait.gaps),
        awaits_quota=wait.for_quota,
    )


def pause(work: Work, actor: Actor, wait: Wait | None) -> None:
    kept = asdict(wait) if wait and wait.reason in NEEDS_AN_ANSWER else None
    set_status(work, Status.STOPPED, actor, paused_wait=kept)


def mark_cancelled(work: Work, actor: Actor) -> Job | None:
    set_status(work, Status.CANCELLED, actor)
    refuse_pending(work, "The Work was cancelled.", actor)
    return queue_cleanup(work, actor) if work.worktree_path else None


def previews_of(work: Work) -> QuerySet[Job]:
    return Job.objects.filter(about_work=work.id, kind=Job.Kind.PREVIEW)


def end_previews(work: Work, actor: Actor) -> None:
    for job in previews_of(work).filter(status__in=Job.OPEN):
        ask_to_end(job, actor)


def queue_cleanup(work: Work, actor: Actor, *, save: bool = False) -> Job:
    end_previews(work, actor)
    ledger.change(work, "cleanup", actor, cleanup=Work.Cleanup.PENDING, cleanup_detail="It is being removed.")
    return open_job(work) or queue_job(Job.Kind.CLEANUP, actor, work=work, arguments={"save": save})


def queue_integration(work: Work, actor: Actor, *, authorised_by: str) -> Job:
    ledger.change(work, "authorised", actor, interruptions=0, authorised_sha=work.head_sha)
    integration = Integration(
        work=work,
        head_sha=work.head_sha,
        authorised_by=authorised_by,
        moving=bool(work.integration and work.integration.moving),
        detail="It is in the merge queue.",
    )
    Integration.objects.filter(work=work).update(superseded=True)
    ledger.create(integration, actor, "head_sha", "authorised_by", "status")
    return queue_job(Job.Kind.INTEGRATE, actor, work=work, arguments={"integration": integration.id})


def merge_if_green(work: Work, actor: Actor) -> Job | None:
    """Queue the merge of a completed Work that may merge by itself. A task only lands on its parent's branch."""
    authorised_by = "worker" if work.parent_id else work.merge_when_green_by
    if not authorised_by or not work.verified or work.open_concerns or work.head_sha == work.base_sha:
        return None
    return None if work.awaits_choice or open_job(work) else queue_integration(work, actor, authorised_by=authorised_by)


def conclude_job(work: Work, actor: Actor, obstacle: Wait | Delay | None = None) -> None:
    """Decide what follows a Job that advanced the Work. A cancel or stop requested meanwhile beats `obstacle`."""
    if work.pending_rewind and work.intent:
        # The step's result is about to be undone.
        obstacle = None
    elif work.phase == Phase.REVIEW and work.review_is_waived and not work.merging_target:
        obstacle = finish(work, actor)
    wait = obstacle if isinstance(obstacle, Wait) else None
    if wait and wait.reason in NEEDS_AN_ANSWER and undelivered_messages(work).exists():
        wait = None
    if work.intent == Intent.CANCEL:
        mark_cancelled(work, actor)
    elif work.phase == Phase.DONE and not work.pending_rewind:
        stopped = work.intent == Intent.STOP
        set_status(work, Status.COMPLETED, actor)
        # A task's landing waits for as long as its parent is stopped.
        if not stopped or work.parent_id:
            merge_if_green(work, actor)
    elif work.intent == Intent.STOP:
        pause(work, actor, wait)
    elif wait:
        wait_for_person(work, wait, actor)
    else:
        queue_next_job(work, actor, obstacle if isinstance(obstacle, Delay) else None)
