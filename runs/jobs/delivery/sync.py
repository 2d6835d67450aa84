"""Checks once, on request, whether a Work was merged elsewhere or its pull request has feedback."""

from runs.external_merges import MergeSearch
from runs.failures import Failure
from runs.lifecycle.claims import Claim
from runs.models import Job
from works.models import Work


def run(claim: Claim) -> None:
    work = Work.objects.select_related("project").get(pk=claim.job.arguments["work"])
    MergeSearch().sync(work, claim.actor)
    with claim.transaction():
        claim.finish(Job.Status.SUCCEEDED)


def recover(claim: Claim, failure: Failure) -> None:
    with claim.transaction():
        claim.finish(Job.Status.FAILED, reason=failure.detail)
