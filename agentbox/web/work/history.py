"""A Work's Attempts, checks, Decisions and stops in the order in which they happened."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.utils.timezone import now

from agentbox.status.usage import Total, total_of
from agentbox.web.rendering.tags import duration
from runs.acp.eventlog import last_events
from runs.actions.ask import questions_about
from works.models import ArtifactRef, Attempt, Decision, Edit, Work
from works.vocabulary import FailureClass, Intent, Status

USAGE_SEARCH_BYTES = 128 << 10

_CAUSES = {
    "context": "Ran out of context",
    "refusal": "Refused the task",
    "stuck": "Went in circles",
    "resources": "Hit a resource limit",
}
_FAILURES: dict[str, str] = {
    FailureClass.PROVIDER: "Its provider refused",
    FailureClass.CAPABILITY: "Lacks a capability",
    FailureClass.INFRASTRUCTURE: "Crashed or hung",
    FailureClass.ENVIRONMENT: "Needs a fix on this machine",
}
_OUTCOMES = {"needs_fix": "Wants a fix", "needs_replan": "Wants a new plan", "blocked": "Has a question"}


@dataclass(frozen=True)
class LedgerEvent:
    """An event that only the ledger records."""

    id: int
    created_at: datetime
    actor: str
    title: str
    commit: str = ""


@dataclass(frozen=True)
class AttemptEntry:
    """An Attempt as it is shown."""

    attempt: Attempt
    # The Profile that had this Role before, if it was a different Profile.
    took_over_from: str
    # What ended it, if it was cancelled.
    ending: str = ""
    # The ids of two artifacts: the Handoff that its agent got, and the Attempt's full trail.
    handoff: str = ""
    trail: str = ""

    @property
    def standing(self) -> str:
        attempt = self.attempt
        if attempt.outcome and attempt.question:
            return "Answered"
        if attempt.outcome:
            return _OUTCOMES.get(attempt.outcome, attempt.get_outcome_display())
        failure = _CAUSES.get(attempt.failure_cause) or _FAILURES.get(attempt.failure_class)
        failure = failure if attempt.status == Attempt.Status.FAILED else None
        return failure or self.ending or attempt.get_status_display()

    @property
    def usage(self) -> Total:
        return total_of([self.attempt.usage])

    @property
    def commit(self) -> str:
        return self.attempt.head_after if self.attempt.head_after != self.attempt.head_before else ""

    @property
    def duration(self) -> str:
        return duration((ended - self.attempt.created_at).total_seconds()) if (ended := self.attempt.ended_at) else ""


def attempts_of(work: Work) -> list[Attempt]:
    """The Work's Attempts. A running Attempt's usage is not recorded yet, so it is read from its events."""
    attempts = list(work.attempts.order_by("number"))
    for running in (attempt for attempt in attempts if attempt.status == Attempt.Status.RUNNING):
        events = last_events(running.events_path, size=USAGE_SEARCH_BYTES)
        running.usage = next((event for event in reversed(events) if event["type"] == "usage"), None)
    return attempts


def history_of(work: Work, attempts: list[Attempt], edits: Iterable[Edit] = ()) -> list[tuple[str, Any]]:
    """The Work's history in order, as (kind, entry). The kinds are turn, check, decision, question, edit, mark."""
    decisions, marks = list(work.decisions.order_by("number")), list(_ledger_events(work))
    places = {decision.id: decision.created_at for decision in decisions}
    turns: list[tuple[datetime, str, Any]] = []
    holders: dict[str, str] = {}
    # An Attempt has a second Handoff if its session could not be resumed after all. The agent got the later.
    stored = work.artifacts.filter(kind__in=(ArtifactRef.Kind.HANDOFF, ArtifactRef.Kind.TRAIL)).order_by("created_at")
    files = {(attempt_id, kind): pk for attempt_id, kind, pk in stored.values_list("attempt", "kind", "pk")}
    for attempt in attempts:
        during = [each for each in decisions if attempt.created_at < each.created_at <= (attempt.ended_at or now())]
        # The Attempt holds the reply to a message that it was sent, so that message comes first.
        sent = (each for each in during if each.kind == Decision.Kind.MESSAGE and each.number <= attempt.last_decision)
        places |= {message.id: attempt.created_at for message in sent}
        before = attempt.profile if attempt.question else holders.get(attempt.seat_name, attempt.profile)
        ending = _ending(work, attempt, during, is_last=attempt == attempts[-1])
        handoff, trail = (files.get((attempt.id, kind), "") for kind in ("handoff", "trail"))
        turn = AttemptEntry(attempt, "" if before == attempt.profile else before, ending, handoff, trail)
        turns.append((attempt.created_at, "turn", turn))
        holders |= {} if attempt.question else {attempt.seat_name: attempt.profile}
    entries = [
        *((places[decision.id], "decision", decision) for decision in decisions),
        *turns,
        *((run.created_at, "check", run) for run in work.check_runs.filter(purpose="")),
        *((job.created_at, "question", job) for job in questions_about(work)),
        *((edit.created_at, "edit", edit) for edit in edits),
        *((mark.created_at, "mark", mark) for mark in marks),
    ]
    return [(kind, entry) for _, kind, entry in sorted(entries, key=lambda entry: entry[0])]


def _ending(work: Work, attempt: Attempt, during: list[Decision], *, is_last: bool) -> str:
    if attempt.status != Attempt.Status.CANCELLED or (is_last and work.status == Status.CANCELLED):
        return ""
    if any(decision.kind == Decision.Kind.AMENDMENT for decision in during):
        return "Ended by the amendment"
    return "Waived" if any("review" in decision.data for decision in during) else "Stopped"


def _ledger_events(work: Work) -> Iterator[LedgerEvent]:
    actions = ("stopping", "resumed", "target_merged", *Status.values)
    for row in work.ledger.filter(entity="work", action__in=actions).order_by("pk"):
        mark = partial(LedgerEvent, row.pk, row.created_at, row.actor)
        was_stopping, was_stopped = row.old.get("intent") == Intent.STOP, row.old.get("status") == Status.STOPPED
        if row.action == "stopping" or (row.new.get("status") == Status.STOPPED and not was_stopping):
            yield mark("Stopped")
        elif (was_stopped and row.action != Status.CANCELLED) or (was_stopping and row.action == "resumed"):
            yield mark("Resumed")
        elif row.action == "target_merged" and "base_sha" in row.new:
            yield mark(f"Brought in {work.target_branch}", row.new["base_sha"])
