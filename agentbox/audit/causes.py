"""Why an Attempt ran: the chain of records from a request to it."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from django.db import models

from runs.models import Approval, Job, Rule
from schedules.models import Occurrence
from works.models import Attempt, CheckRun, Decision, LedgerEntry

# These Decisions inform an agent, but never start an Attempt.
_NOT_CAUSES = (Decision.Kind.DESIGN, Decision.Kind.QUESTION)
_HANDOFF_REASONS = {
    "start": "as the Work's first Attempt",
    "replacement": "in place of the agent before",
    "resume": "to go on where the Attempt before left off",
}


@dataclass(frozen=True)
class Link:
    at: datetime
    text: str
    detail: str
    record: models.Model


def origin_of(attempt: Attempt) -> LedgerEntry:
    """The first change that the Attempt's request made to the Work."""
    return attempt.work.ledger.filter(request_id=attempt.job.request_id).earliest("pk")


def chain_of(attempt: Attempt, *, since: Attempt | None = None) -> list[Link]:
    """The causes of an Attempt, oldest first: the Work's creation, the request, and what followed that request.

    `since` is an earlier Attempt. What happened before it started is left out, since that Attempt's chain shows it.
    """
    work, job, origin = attempt.work, attempt.job, origin_of(attempt)
    creation = work.ledger.earliest("pk")
    requests = [Link(creation.created_at, f"{creation.actor} created the Work", work.title, creation)]
    # An Occurrence uses its own id as the request id.
    for occurrence in Occurrence.objects.filter(pk__in=[work.occurrence, job.request_id]):
        text = f"The Schedule “{occurrence.schedule.name}” decided: {occurrence.get_decision_display().lower()}"
        requests.append(Link(occurrence.created_at, text, occurrence.reason, occurrence))
    if origin != creation:
        requests.append(Link(origin.created_at, f"{origin.actor} continued it", f"Request {job.request_id}", origin))
    jobs = work.jobs.filter(request_id=job.request_id, created_at__lt=job.created_at).select_related("attempt")
    decisions = work.decisions.filter(created_at__lte=attempt.created_at).exclude(kind__in=_NOT_CAUSES)
    # A Decision is stored just before its ledger row, which may be the origin.
    decisions = decisions.filter(pk__in=work.ledger.filter(pk__gte=origin.pk, entity="decision").values("entity_id"))
    if since:
        jobs, decisions = (
            jobs.filter(created_at__gte=since.job.created_at),
            decisions.filter(created_at__gt=since.created_at),
        )
    between = [
        *filter(None, map(_result_of, jobs)),
        *map(_check_link, work.check_runs.filter(job_id__in=jobs.values("id"))),
        *(Link(d.created_at, f"{d.get_kind_display()}, by {d.actor}", d.text, d) for d in decisions),
    ]
    handoff = attempt.input_handoff
    why = _HANDOFF_REASONS.get(handoff.reason, f"after the {handoff.from_role.title()}")
    started = f"{attempt.profile} started as the {attempt.seat_label}, {why}"
    last = Link(attempt.created_at, started, _why_chosen(attempt), handoff)
    by_time = attrgetter("at")
    return [*sorted(requests, key=by_time), *sorted(between, key=by_time), last]


def _why_chosen(attempt: Attempt) -> str:
    """Why the Role was first bound to its Profile. A later binding has a Decision, which the chain shows."""
    bindings = attempt.work.bindings.filter(**attempt.seat).values("pk")
    created = attempt.work.ledger.filter(entity_id__in=bindings, action="created").first()
    return str(created.new.get("why", "")) if created and attempt.binding_revision == 1 else ""


def who_answered(approval: Approval) -> str:
    """The person or the policy, or a saved rule with its pattern and who saved it."""
    kind, _, key = approval.answered_by.partition(":")
    rule = Rule.objects.filter(pk=key).first() if kind == "rule" else None
    return f"the rule “{rule.pattern}”, which {rule.created_by} saved" if rule else approval.answered_by


def _result_of(job: Job) -> Link | None:
    if attempt := job.attempt:
        text = f"Attempt {attempt.number}, {attempt.profile} as the {attempt.seat_label}"
        ending = (attempt.get_outcome_display() or attempt.get_status_display()).lower()
        detail = attempt.failure_detail or (attempt.report or {}).get("summary", "")
        return Link(attempt.ended_at or attempt.created_at, f"{text}: {ending}", detail, attempt)
    at = job.ended_at or job.created_at
    if job.status == Job.Status.FAILED and job.kind != Job.Kind.CHECK:
        return Link(at, f"The {job.kind} Job failed", job.reason, job)
    if (job.kind, job.status) == (Job.Kind.PREPARE, Job.Status.SUCCEEDED):
        return Link(at, "The worktree was prepared", "", job)
    return None


def _check_link(run: CheckRun) -> Link:
    text = f"The check “{run.name}” at {run.revision[:8]}: {run.get_status_display().lower()}"
    return Link(run.ended_at or run.created_at, text, run.detail, run)
