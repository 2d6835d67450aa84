"""Runs a named check or a command on demand, on a Work's head or a Project's target."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from runs.lifecycle.next_job import ask_to_end, queue_job
from runs.models import Job
from works.actor import Actor
from works.config.environment import digest_of
from works.errors import Invalid, WrongState
from works.evidence.checks import ALL_STAGES, MERGE_STAGES, Check, declared_checks
from works.models import Project, Work


@transaction.atomic
def request_run(*, owner: Work | Project, check: str = "", command: str = "", actor: Actor, **options: Any) -> Job:
    """Queue a named check or a shell command. `options` sets fields of the Check, such as its timeout."""
    if command:
        # It runs without an approval.
        actor.require_owner("run a command")
        wanted = Check(name="command", command=command, stage="", **options)
    else:
        known = {each.name: each for each in declared_checks(owner, ALL_STAGES)}
        if check not in known:
            choice = f"Use one of {', '.join(known)}." if known else "Add it to the Project first."
            raise Invalid("check", f"There is no check named {check}. {choice}")
        wanted = known[check].model_copy(update=options)
    arguments: dict[str, Any] = {"checks": [wanted.model_dump()]}
    if isinstance(owner, Work):
        if not owner.head_sha:
            raise WrongState("This Work has no commit yet. Start it first.")
        arguments |= {"work": owner.id, "revision": owner.head_sha}
    project = owner.project if isinstance(owner, Work) else owner
    if project.removed_at:
        raise WrongState("The Project was removed.")
    return queue_job(Job.Kind.COMMAND, actor, project=project, arguments=arguments)


@transaction.atomic
def request_survey(*, project: Project, actor: Actor) -> Job:
    """Queue a trial of the Project on its target branch: a worktree, the setup and the required checks."""
    checks = [check.model_dump() for check in declared_checks(project, MERGE_STAGES)]
    arguments = {"checks": checks, "survey": digest_of([project.setup_command, project.env])}
    under_way = surveys_of(project).filter(status__in=Job.OPEN).last()
    if under_way and under_way.arguments == arguments:
        return under_way
    return queue_job(Job.Kind.COMMAND, actor, project=project, arguments=arguments)


def surveys_of(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind=Job.Kind.COMMAND, arguments__has_key="survey").order_by("created_at")


@transaction.atomic
def cancel_job(*, job: Job, actor: Actor) -> None:
    job.refresh_from_db(from_queryset=Job.objects.select_for_update())
    if job.kind not in (Job.Kind.COMMAND, Job.Kind.PREVIEW, Job.Kind.ASK):
        raise WrongState(
            "Only a preview, a question, or a check or command that was run on demand, can be cancelled here."
        )
    if job.status not in Job.OPEN:
        raise WrongState(f"This Job has ended as {job.status}.")
    ask_to_end(job, actor)
