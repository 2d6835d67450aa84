"""Derives where a Work stands and what a person can do next. The pages, the API and its clients all show this."""

from dataclasses import dataclass, replace

from django.db import models
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from runs.lifecycle.next_job import JUST_QUEUED
from runs.models import PullRequest
from works.models import Integration, Work
from works.vocabulary import Intent, Phase, Reason, Status


class StepCode(models.TextChoices):
    """The codes of `next_step`, with their usual text."""

    NONE = "none", "Nothing is left to do"
    WAIT = "wait", "Nothing yet: it goes on by itself"
    START = "start", "Start"
    RESUME = "resume", "Resume"
    RETRY = "retry", "Retry"
    APPROVE = "approve", "Allow or deny the request"
    ANSWER = "answer", "Answer the question"
    ACCEPT_PLAN = "accept_plan", "Read the plan"
    ACCEPT_NO_CHANGES = "accept_no_changes", "Accept without changes"
    ACCEPT_GAP = "accept_gap", "Fix or accept what is missing"
    RESOLVE_CHECK = "resolve_check", "Fix or waive the check"
    FIX_DEPENDENCY = "fix_dependency", "Fix or replace the Work that it needs"
    LIFT_BUDGET = "lift_budget", "Go on outside the budget"
    RAISE_BUDGET = "raise_budget", "Raise the budget"
    FINALIZE = "finalize", "Finalise"
    CHOOSE = "choose", "Compare and choose"
    MERGE = "merge", "Merge"
    RETRY_MERGE = "retry_merge", "Try to merge again"
    SEND_BACK = "send_back", "Send back to the Executor"
    OPEN_PULL_REQUEST = "open_pull_request", "Open a pull request"
    UPDATE_PULL_REQUEST = "update_pull_request", "Update the pull request"
    SEE_PULL_REQUEST = "see_pull_request", "See the pull request"


@dataclass(frozen=True)
class NextStep:
    code: StepCode
    text: str


@dataclass(frozen=True)
class Reading:
    """A Work's standing and its next step."""

    # The Work's status, or its merge's once a merge was asked for.
    code: str
    text: str
    next_step: NextStep
    detail: str = ""
    # The CSS class that gives `text` its colour.
    tone: str = ""
    # `groups.NEEDS_YOU` is the same condition as a query.
    needs_you: bool = False


_ACTIVITY: dict[str, str] = {
    Phase.PLAN: "Planning",
    Phase.TASKS: "Gathering its tasks",
    Phase.EXECUTE: "Implementing",
    Phase.CHECKS: "Running checks",
    Phase.REVIEW: "Reviewing",
    Phase.EXPLORE: "Exploring",
    Phase.EDIT: "Applying an edit",
}
_STEP_FOR_STATUS: dict[str, StepCode] = {
    Status.DRAFT: StepCode.START,
    Status.STOPPED: StepCode.RESUME,
    Status.CANCELLED: StepCode.NONE,
    Status.QUEUED: StepCode.WAIT,
}
# Any other wait ends with a retry.
_STEP_FOR_REASON: dict[str, StepCode] = {
    Reason.APPROVAL: StepCode.APPROVE,
    Reason.QUESTION: StepCode.ANSWER,
    Reason.PLAN_APPROVAL: StepCode.ACCEPT_PLAN,
    Reason.NO_CHANGES: StepCode.ACCEPT_NO_CHANGES,
    Reason.CAPABILITY_GAP: StepCode.ACCEPT_GAP,
    Reason.RED_ON_BASE: StepCode.RESOLVE_CHECK,
    Reason.DEPENDENCY_FAILED: StepCode.FIX_DEPENDENCY,
    Reason.BUDGET: StepCode.LIFT_BUDGET,
    Reason.EDIT: StepCode.FINALIZE,
}


def prefetch_for_reading(works: QuerySet[Work]) -> QuerySet[Work]:
    """Load the related records with the Works, so that `read_work` makes no query for each."""
    # Many Works share a Project, and a join would decode its settings once for each.
    return works.select_related("pull_request", "comparison").prefetch_related("project", "integrations", "concerns")


def read_work(work: Work) -> Reading:
    if work.merged_sha:
        return Reading("merged", "Landed" if work.parent_id else "Merged", _next(StepCode.NONE), tone="merged")
    if work.status == Status.COMPLETED:
        reading = _of_merge(work, merge) if (merge := work.integration) else _of_result(work)
        # Nobody can merge the Works of a removed Project.
        return replace(reading, needs_you=False) if reading.needs_you and work.project.removed_at else reading
    if work.intent or (work.pending_rewind and work.status in (Status.QUEUED, Status.RUNNING)):
        is_stopping = work.intent in (Intent.STOP, Intent.CANCEL)
        return Reading(work.status, "Stopping" if is_stopping else "Rewinding", _next(StepCode.WAIT))
    if work.status == Status.RUNNING:
        activity = _ACTIVITY.get(work.phase, "Running") if work.prepared else "Preparing the worktree"
        activity += f" for {review}" if work.prepared and (review := work.seat["review"]) else ""
        return Reading(work.status, activity, _next(StepCode.WAIT), tone=work.status)
    step = _next(_STEP_FOR_STATUS.get(work.status) or _STEP_FOR_REASON.get(work.reason, StepCode.RETRY))
    if step.code == StepCode.LIFT_BUDGET and not work.budget_id:
        step = _next(StepCode.RAISE_BUDGET)
    if work.reason == Reason.RESOURCES:
        step = _next(StepCode.RETRY, "Raise the limit, then retry")
    if work.phase == Phase.TASKS and work.status == Status.QUEUED:
        return Reading(work.status, "Waiting for its tasks", step, work.reason_detail, work.status)
    if work.is_split and step.code == StepCode.ACCEPT_PLAN:
        step = _next(StepCode.ACCEPT_PLAN, "Read the tasks")
    if work.reason_detail == JUST_QUEUED.detail:
        # The dispatcher has not named a limit that holds the Work back. Usually it starts in a moment.
        return Reading(work.status, "Queued", step, work.reason_detail, work.status)
    if work.reason:
        is_waiting = work.status == Status.WAITING
        return Reading(work.status, work.get_reason_display(), step, work.reason_detail, work.status, is_waiting)
    return Reading(work.status, "Superseded" if work.superseded_by_id else work.get_status_display(), step)


def notification_title(work: Work) -> str:
    """For a Work that needs a person or is ready to merge."""
    reading = read_work(work)
    if reading.needs_you or work.open_concerns:
        return reading.text
    return "Ready to compare" if reading.next_step.code == StepCode.CHOOSE else "Ready to merge"


def merge_step(work: Work) -> NextStep:
    where = "Land on its parent's branch" if work.parent_id else f"Merge into {work.target_branch}"
    text = "Read the concerns, then merge" if work.open_concerns else where
    return _next(StepCode.MERGE, text)


def push_step(work: Work) -> NextStep:
    return _next(StepCode.UPDATE_PULL_REQUEST if _open_pull_request(work) else StepCode.OPEN_PULL_REQUEST)


def _next(code: StepCode, text: str = "") -> NextStep:
    return NextStep(code, text or str(code.label))


def _open_pull_request(work: Work) -> PullRequest | None:
    pull: PullRequest | None = getattr(work, "pull_request", None)
    return pull if pull and pull.status == PullRequest.Status.OPEN else None


def _of_merge(work: Work, merge: Integration) -> Reading:
    step = _next(StepCode.RETRY_MERGE if merge.status == Integration.Status.BLOCKED else StepCode.WAIT)
    if merge.status in (Integration.Status.CONFLICT, Integration.Status.CHECKS_FAILED):
        step = _next(StepCode.SEND_BACK, "Reopen to fix it" if work.is_direct_edit else "")
    is_stuck = merge.status in Integration.STUCK
    return Reading(merge.status, merge.get_status_display(), step, merge.detail, merge.status, is_stuck)


def _of_result(work: Work) -> Reading:
    """The reading of a completed Work that nobody has asked to merge."""
    if work.head_sha == work.base_sha:
        return Reading(work.status, "Completed", _next(StepCode.NONE), tone=work.status)
    pull = _open_pull_request(work)
    reading = _of_pull_request(work, pull) if pull else _of_evidence(work)
    return Reading(work.status, "Not merged", reading.next_step) if work.cleanup == Work.Cleanup.DONE else reading


def _of_pull_request(work: Work, pull: PullRequest) -> Reading:
    if pull.pushed_sha == work.head_sha and pull.conflicts:
        step = _next(StepCode.SEND_BACK, "Resolve its conflicts")
        return Reading(work.status, "Its pull request has conflicts", step, tone="conflict", needs_you=True)
    if pull.pushed_sha != work.head_sha or pull.detail:
        return Reading(work.status, "Ready to push again", push_step(work), pull.detail, "stale")
    if work.open_concerns:
        return _with_concerns(work, "In a pull request", _next(StepCode.SEE_PULL_REQUEST))
    return Reading(work.status, "In a pull request", _next(StepCode.SEE_PULL_REQUEST), tone="passed")


def _with_concerns(work: Work, text: str, step: NextStep) -> Reading:
    concerns = work.open_concerns
    kinds = " ".join(dict.fromkeys(f"{concern.get_kind_display()}." for concern in concerns))
    text = f"{text}, with {len(concerns)} concern{pluralize(len(concerns))}"
    would_merge_by_itself = bool(work.merge_when_green_by or work.parent_id) and not work.awaits_choice
    return Reading(work.status, text, step, kinds, "unverified", needs_you=would_merge_by_itself)


def _of_evidence(work: Work) -> Reading:
    step = (
        _next(StepCode.CHOOSE) if work.awaits_choice else push_step(work) if work.base_on_remote else merge_step(work)
    )
    if work.open_concerns:
        return _with_concerns(work, "Done", step)
    if not work.result or not work.verified:
        return Reading(work.status, "Unverified", step, "No check and no review has confirmed it.", "unverified")
    passed = [words for key, words in (("checked", "checks"), ("reviewed", "review")) if work.result.get(key)]
    waived = ", with a waiver" if work.result.get("waived") else ""
    return Reading(work.status, f"Passed {' and '.join(passed)}{waived}", step, tone="passed")
