"""A Work's provenance as one document: who ran what, how, at which commit, and why."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from agentbox.audit.causes import chain_of, origin_of, who_answered
from agentbox.outputs import records
from works.models import Attempt, Work


@dataclass(frozen=True)
class Difference:
    """A resolution setting that differs between two Attempts. None means that an Attempt lacked the setting."""

    setting: str
    before: Any
    now: Any


def explain_work(work: Work) -> dict[str, Any]:
    artifacts = records.ArtifactOutput(work.artifacts.order_by("created_at"), many=True).data
    attempts = work.attempts.select_related("input_handoff", "output_handoff", "job").order_by("number")
    return {
        "work": records.WorkOutput(work).data,
        "project": records.ProjectOutput(work.project).data,
        "attempts": [
            _explain_attempt(attempt, [a for a in artifacts if a["attempt"] == attempt.id]) for attempt in attempts
        ],
        "decisions": records.DecisionOutput(work.decisions.order_by("number"), many=True).data,
        "handoffs": records.HandoffOutput(
            work.handoffs.select_related("artifact").order_by("created_at"), many=True
        ).data,
        "checks": records.CheckRunOutput(work.check_runs.select_related("log").order_by("created_at"), many=True).data,
        "integrations": records.IntegrationOutput(work.integrations.order_by("created_at"), many=True).data,
        "artifacts": artifacts,
        "jobs": records.JobOutput(work.jobs.order_by("created_at"), many=True).data,
    }


def _explain_attempt(attempt: Attempt, artifacts: list[Any]) -> dict[str, Any]:
    resolution, chain = attempt.resolution, chain_of(attempt, since=attempt.input_handoff.from_attempt)
    return {
        **records.AttemptOutput(attempt).data,
        "harness": resolution["harness"],
        "version": resolution["harness_version"],
        "model": resolution["model"],
        "requested_model": resolution.get("requested_model"),
        "capabilities": resolution["capabilities"],
        "enforcement": resolution["sandbox"],
        "differences": [asdict(difference) for difference in differences(attempt)],
        "commits": [artifact["locator"] for artifact in artifacts if artifact["kind"] == "commit"],
        "artifacts": artifacts,
        "approvals": [
            records.ApprovalOutput(each).data | {"answerer": who_answered(each) or None}
            for each in attempt.approvals.order_by("created_at")
        ],
        "cause": {
            "job": attempt.job.id,
            "request_id": attempt.job.request_id,
            "actor": origin_of(attempt).actor,
            "handoff": attempt.input_handoff.reason,
            "chain": [{"at": link.at, "text": link.text, "detail": link.detail} for link in chain],
        },
    }


def settings_of(attempt: Attempt) -> dict[str, Any]:
    """The Attempt's `resolution` as a flat mapping, without the evidence for capabilities, which is prose."""
    variables = attempt.resolution.get("environment", ())
    by_name = {each["name"]: f"from the {each['source']}, digest {each['digest'][:12]}" for each in variables}
    settings = _flat(attempt.resolution | {"environment": by_name})
    return {name: value for name, value in settings if not name.startswith("capabilities.evidence.")}


def differences(attempt: Attempt) -> list[Difference]:
    """The settings that differ from those of the previous Attempt, whatever its Role."""
    previous = attempt.input_handoff.from_attempt
    if previous is None:
        return []
    before, now = settings_of(previous), settings_of(attempt)
    return [
        Difference(name, before.get(name), now.get(name)) for name in now | before if before.get(name) != now.get(name)
    ]


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
