"""The Job that tries a Profile's handshake."""

from runs.agents.handshake import diagnose
from runs.failures import Failure
from runs.lifecycle.claims import Claim
from runs.models import Job
from works.errors import EnvironmentFault
from works.models import Profile


def run(claim: Claim) -> None:
    profile = Profile.objects.filter(name=claim.job.arguments["profile"]).first()
    if profile is None:
        raise EnvironmentFault("The Profile was deleted.")
    result = diagnose(profile, job=claim.job.id, should_stop=claim.shutting_down.is_set)
    with claim.transaction():
        if result["ok"]:
            claim.finish(Job.Status.SUCCEEDED, result=result)
        else:
            claim.finish(Job.Status.FAILED, reason=result["detail"], result=result)


def recover(claim: Claim, failure: Failure) -> None:
    with claim.transaction():
        claim.finish(Job.Status.FAILED, reason=failure.detail, result={"ok": False, "detail": failure.detail})
