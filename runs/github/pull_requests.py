"""The action that pushes a Work's commit and opens or updates its pull request."""

from django.db import transaction

from runs.actions.relations.choice import choose_candidate
from runs.lifecycle.next_job import queue_job
from runs.lifecycle.steering import lock_for_merge
from runs.models import Job, PullRequest
from works import ledger
from works.actor import Actor
from works.errors import WrongState
from works.models import Work


@transaction.atomic
def request_pull(*, work: Work, head_sha: str = "", draft: bool = False, actor: Actor) -> Job | None:
    """Push the Work's head to origin and open a pull request, or update its existing pull request."""
    actor.require_owner("push or open a pull request")
    lock_for_merge(work, actor, to="open a pull request for", head_sha=head_sha)
    if work.parent:
        raise WrongState(f"This is a task of {work.parent.mention}. Open the pull request for that Work.")
    if not work.project.remote_url:
        raise WrongState("The Project has no remote named origin. Add one, then accept it on the Project's page.")
    pull = PullRequest.objects.filter(work=work).first()
    if pull and pull.pushing:
        if pull.job.arguments["revision"] != work.head_sha:
            raise WrongState("An earlier commit is being pushed. Try again in a moment.")
        return pull.job
    choose_candidate(work, actor)
    ledger.change(work, "authorised", actor, authorised_sha=work.head_sha)
    arguments = {"work": work.id, "revision": work.head_sha, "draft": draft}
    job = queue_job(Job.Kind.PULL_REQUEST, actor, project=work.project, arguments=arguments)
    if pull:
        ledger.change(pull, "authorised", actor, job=job, authorised_by=actor.name, detail="")
    else:
        ledger.create(PullRequest(work=work, job=job, authorised_by=actor.name), actor, "job", "authorised_by")
    return job
