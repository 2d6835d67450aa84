"""A Work's provenance as one document: who ran what, how, at which commit, and why."""

from typing import Any

from agentbox.api import outputs
from works.models import Attempt, Work


def explain_work(work: Work) -> dict[str, Any]:
    artifacts = outputs.ArtifactOutput(work.artifacts.order_by("created_at"), many=True).data
    attempts = work.attempts.select_related("input_handoff", "output_handoff", "job").order_by("number")
    return {
        "work": outputs.WorkOutput(work).data,
        "project": outputs.ProjectOutput(work.project).data,
        "attempts": [
            _explain_attempt(attempt, [a for a in artifacts if a["attempt"] == attempt.id]) for attempt in attempts
        ],
        "decisions": outputs.DecisionOutput(work.decisions.order_by("number"), many=True).data,
        "handoffs": outputs.HandoffOutput(
            work.handoffs.select_related("artifact").order_by("created_at"), many=True
        ).data,
        "checks": outputs.CheckRunOutput(work.check_runs.order_by("created_at"), many=True).data,
        "integrations": outputs.IntegrationOutput(work.integrations.order_by("created_at"), many=True).data,
        "artifacts": artifacts,
        "jobs": outputs.JobOutput(work.jobs.order_by("created_at"), many=True).data,
    }


def _explain_attempt(attempt: Attempt, artifacts: list[Any]) -> dict[str, Any]:
    resolution, request_id = attempt.resolution, attempt.job.request_id
    origin = attempt.work.ledger.filter(request_id=request_id).earliest("pk")
    return {
        **outputs.AttemptOutput(attempt).data,
        "harness": resolution["harness"],
        "version": resolution["harness_version"],
        "model": resolution["model"],
        "capabilities": resolution["capabilities"],
        "enforcement": resolution["sandbox"],
        "commits": [artifact["locator"] for artifact in artifacts if artifact["kind"] == "commit"],
        "artifacts": artifacts,
        "approvals": outputs.ApprovalOutput(attempt.approvals.order_by("created_at"), many=True).data,
        "cause": {
            "job": attempt.job.id,
            "request_id": request_id,
            "actor": origin.actor,
            "handoff": attempt.input_handoff.reason,
        },
    }
