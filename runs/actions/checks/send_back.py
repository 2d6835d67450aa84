"""The action that has the Executor fix a failed merge, check or setup that was waiting for a person."""

from django.db import transaction

from runs.lifecycle.steering import lock, resume, send_merge_back
from runs.models import Job, PullRequest
from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.errors import WrongState
from works.evidence.checks import failing_at_head
from works.models import Decision, Integration, Work
from works.transitions import follow
from works.vocabulary import Outcome, Phase, Reason, Status


@transaction.atomic
def send_back(*, work: Work, actor: Actor) -> Job | None:
    """Have the Executor fix a merge conflict, a failing check or a failed setup that is waiting for you."""
    lock(work, actor, to="send back", also_when_completed=True)
    if setup_has_failed(work):
        decide(work, Decision.Kind.SENT_BACK, work.reason_detail, actor)
        ledger.change(work, "sent_back", actor, phase=work.table.working_phase, prepared=True, setup_is_stale=True)
        return resume(work, actor)
    if work.status == Status.WAITING and work.phase == Phase.CHECKS and (failing := failing_at_head(work)):
        text = f"Making these checks pass is now part of this Work, whatever was said of them: {', '.join(failing)}"
        decide(work, Decision.Kind.SENT_BACK, text, actor, fixes=failing)
        ledger.change(work, "sent_back", actor, fixes=sorted({*work.fixes, *failing}))
        follow(work, Outcome.FAILED, actor)
        return resume(work, actor)
    if pull_conflicts(work):
        return send_merge_back(work, f"Its pull request conflicts with {work.target_branch}.", actor, on_remote=True)
    integration = work.integration
    if integration and integration.status in (Integration.Status.CONFLICT, Integration.Status.CHECKS_FAILED):
        return send_merge_back(work, integration.detail, actor)
    raise WrongState("Only a Work whose merge has a conflict, or whose checks or setup fail, can be sent back.")


def setup_has_failed(work: Work) -> bool:
    """Whether setup failed after the Work made commits, so that the Work's own change may be the cause."""
    if work.reason != Reason.ENVIRONMENT or work.head_sha == work.base_sha or not work.writes:
        return False
    last = work.jobs.order_by("created_at").last()
    return last is not None and (last.kind, last.status) == (Job.Kind.PREPARE, Job.Status.FAILED) and bool(last.result)


def pull_conflicts(work: Work) -> bool:
    return work.status == Status.COMPLETED and (
        PullRequest.objects.filter(
            work=work, status=PullRequest.Status.OPEN, conflicts=True, pushed_sha=work.head_sha
        ).exists()
    )
