"""Turns a ledger row into the spans that end with it. Spans hold names, ids and figures, and never any free text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q

from runs.acp.eventlog import all_events
from runs.harnesses import HARNESSES
from runs.models import Job
from works.models import Attempt, Decision, LedgerEntry, Work
from works.system.lookups import besides
from works.vocabulary import Status

_STATUS_CHANGES = Q(entity="work", new__has_key="status")
_ENDINGS = (Status.COMPLETED, Status.CANCELLED)
_REBINDINGS = (Decision.Kind.FAILOVER, Decision.Kind.ESCALATION, Decision.Kind.REPLACEMENT)
# The rows that can end a span.
TRACED = _STATUS_CHANGES | Q(entity="job", action="ended") | Q(entity="decision", new__kind__in=_REBINDINGS)


@dataclass(frozen=True)
class Span:
    work: str
    # The span's id and its parent's id are derived from these keys. The root's key is the Work's id.
    key: str
    parent: str | None
    name: str
    start: datetime
    end: datetime
    # An attribute that is None or "" is left out. `error.type` makes the span a failure.
    attributes: Mapping[str, str | float | None]


def spans_of(entry: LedgerEntry) -> Iterator[Span]:
    """`entry` is one of the TRACED rows."""
    if entry.entity == "job":
        return _job(Job.objects.select_related("attempt").get(pk=entry.entity_id))
    if entry.entity == "decision":
        return _rebinding(Decision.objects.get(pk=entry.entity_id))
    return _status_change(entry)


def _status_change(entry: LedgerEntry) -> Iterator[Span]:
    has_waited, has_ended = entry.old.get("status") == Status.WAITING, entry.new["status"] in _ENDINGS
    if not (has_waited or has_ended):
        return
    work, key, end = Work.objects.select_related("project").get(pk=entry.entity_id), str(entry.pk), entry.created_at
    rows = work.ledger.filter(_STATUS_CHANGES, ~Q(pk__gte=entry.pk)).order_by("pk")
    earlier = [(new["status"], at) for new, at in rows.values_list("new", "created_at")]
    if has_waited and earlier:
        reason = entry.old.get("reason", "")
        yield Span(work.id, f"{key} wait", work.id, f"wait {reason}", earlier[-1][1], end, {"agentbox.reason": reason})
    if not has_ended:
        return
    attributes = {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": work.workflow,
        "agentbox.project.name": work.project.name,
        "agentbox.work.parent": work.parent_id,
        "agentbox.status": entry.new["status"],
    }
    # A span is sent once, and a completed Work may never be merged. So the root ends the first time that the Work does.
    name = f"invoke_workflow {work.workflow}"
    endings = [index for index, (status, _) in enumerate(earlier) if status in _ENDINGS]
    if not endings:
        yield Span(work.id, work.id, None, name, work.created_at, end, attributes)
    elif since_reopened := earlier[endings[-1] + 1 :]:
        yield Span(work.id, key, work.id, name, since_reopened[0][1], end, attributes | {"agentbox.reopened": True})


def _rebinding(decision: Decision) -> Iterator[Span]:
    work, at, data = decision.work_id, decision.created_at, decision.data
    attributes = {
        "agentbox.role": data.get("role"),
        "agentbox.profile.from": data.get("previous"),
        "agentbox.profile.to": data.get("profile"),
    }
    yield Span(work, decision.id, work, "return" if "returned" in data else decision.kind, at, at, attributes)


def _job(job: Job) -> Iterator[Span]:
    work = job.work_id or job.about_work
    if not (work and job.started_at and job.ended_at):
        return
    attributes: dict[str, Any] = {
        "agentbox.job.id": job.id,
        "agentbox.job.queued_seconds": (job.started_at - job.created_at).total_seconds(),
        "agentbox.job.recoveries": LedgerEntry.objects.filter(besides(action="reclaimed"), entity_id=job.id).count(),
        "agentbox.status": job.status,
        "error.type": "failed" if job.status == Job.Status.FAILED else None,
    }
    yield Span(work, job.id, work, f"job {job.kind}", job.started_at, job.ended_at, attributes)
    if attempt := job.attempt:
        end = attempt.ended_at or job.ended_at
        name = f"invoke_agent {attempt.profile}"
        yield Span(work, attempt.id, job.id, name, attempt.created_at, end, _attempt_attributes(attempt))
        yield from _tool_calls(attempt, end)


def _attempt_attributes(attempt: Attempt) -> dict[str, Any]:
    resolution, usage = attempt.resolution, attempt.usage or {}
    has_failed = attempt.status == Attempt.Status.FAILED or bool(attempt.failure_class)
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": attempt.profile,
        "gen_ai.provider.name": _provider(resolution),
        "gen_ai.request.model": _identifier(resolution.get("model") or resolution.get("requested_model"), also="/@[]"),
        "gen_ai.conversation.id": _identifier(attempt.native_session_id),
        "gen_ai.usage.input_tokens": input_tokens(usage),
        "gen_ai.usage.output_tokens": usage.get("output_tokens"),
        "gen_ai.usage.cache_read.input_tokens": usage.get("cached_read_tokens"),
        "gen_ai.usage.cache_write.input_tokens": usage.get("cached_write_tokens"),
        "agentbox.usage.partial": usage.get("partial") or None,
        "agentbox.usage.cost": usage.get("cost"),
        "agentbox.usage.currency": _identifier(usage.get("currency")),
        "agentbox.attempt.id": attempt.id,
        "agentbox.harness": resolution.get("harness"),
        "agentbox.role": attempt.seat_name,
        "agentbox.round": attempt.round,
        "agentbox.status": attempt.status,
        "agentbox.outcome": attempt.outcome,
        "error.type": (attempt.failure_cause or attempt.failure_class or "other") if has_failed else None,
    }


def _provider(resolution: Mapping[str, Any]) -> str:
    """The recorded `provider` can be a URL, which must not appear in a span."""
    name: str = resolution.get("harness", "")
    fixed = HARNESSES[name].gen_ai_provider if name in HARNESSES else ""
    return fixed or _identifier(resolution.get("provider")) or name


def input_tokens(usage: Mapping[str, Any]) -> int | None:
    """The conventions count cached tokens as input. Some agents do too, and their total tells whether they did."""
    if (reported := usage.get("input_tokens")) is None:
        return None
    with_cached = reported + (usage.get("cached_read_tokens") or 0) + (usage.get("cached_write_tokens") or 0)
    are_apart = with_cached + (usage.get("output_tokens") or 0) <= (usage.get("total_tokens") or 0)
    return int(with_cached if are_apart else reported)


@dataclass
class _Call:
    start: datetime
    end: datetime | None = None
    kind: str = "other"
    status: str = "unfinished"
    exit_code: int | None = None


def _tool_calls(attempt: Attempt, attempt_end: datetime) -> Iterator[Span]:
    """A call is named by its kind, since its title holds its command or path."""
    calls: dict[str, _Call] = {}
    for event in all_events(attempt.events_path):
        if event["type"] == "tool_call":
            at = datetime.fromisoformat(event["at"])
            call = calls.setdefault(event["id"], _Call(at))
            call.kind, call.exit_code = event["kind"], event["exit_code"]
            if event["status"] not in ("pending", "in_progress"):
                call.status, call.end = event["status"], call.end or at
    for number, (call_id, call) in enumerate(calls.items()):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.agent.name": attempt.profile,
            "gen_ai.tool.name": call.kind,
            "gen_ai.tool.call.id": _identifier(call_id),
            "process.exit.code": call.exit_code,
            "error.type": None if call.status == "completed" else call.status,
        }
        key, name = f"{attempt.id} {number}", f"execute_tool {call.kind}"
        yield Span(attempt.work_id, key, attempt.id, name, call.start, call.end or attempt_end, attributes)


def _identifier(text: str | None, *, also: str = "") -> str | None:
    """`text` if it has the form of an id. An agent chose it, and could have put anything there."""
    return text if text and re.fullmatch(rf"[\w.:|{re.escape(also)}-]{{1,128}}", text, re.ASCII) else None
