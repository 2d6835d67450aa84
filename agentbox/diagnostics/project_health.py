"""Says whether one Project can take and merge Works, and how to fix it if not."""

from dataclasses import dataclass

from runs.actions.checks.commands import surveys_of
from runs.lifecycle.release_freeze import open_releases
from runs.models import Job, Release
from works.config.origin import origin_problem
from works.errors import EnvironmentFault
from works.models import CheckRun, Integration, Project
from works.models.work import CURRENT
from works.planning.dependencies import mentions
from works.vocabulary import Reason


@dataclass(frozen=True)
class HealthCheck:
    name: str
    ok: bool
    detail: str


def repository_health(project: Project) -> list[HealthCheck]:
    repository, target = project.repository_at_a_glance, project.target_branch
    try:
        tip, address = repository.branch_tip(target), repository.push_address()
        repository.require_free_names()
    except EnvironmentFault as error:
        return [HealthCheck("repository", False, error.detail)]
    gone = f"The branch {target} is gone. Set another target_branch."
    moved = origin_problem(project, address)
    return [
        HealthCheck("repository", True, project.path),
        HealthCheck("target", bool(tip), f"{target} is at {tip[:12]}." if tip else gone),
        HealthCheck("remote", not moved, moved or address or "There is none."),
    ]


def setup_health(project: Project) -> HealthCheck:
    """Fails if the last trial did not get as far as its checks, unless a Work has been set up since."""
    trial = surveys_of(project).filter(status__in=(Job.Status.SUCCEEDED, Job.Status.FAILED)).last()
    if trial and trial.status == Job.Status.FAILED and not CheckRun.objects.filter(job_id=trial.id).exists():
        prepared = project.jobs.filter(kind=Job.Kind.PREPARE, status=Job.Status.SUCCEEDED)
        if not prepared.filter(ended_at__gt=trial.ended_at).exists():
            return HealthCheck("setup", False, trial.reason.partition("\n")[0])
    return HealthCheck("setup", True, "No failure is known." if trial else "It has not been tried yet.")


def project_health(project: Project) -> list[HealthCheck]:
    stuck = list(project.works.filter(CURRENT, reason__in=(Reason.ENVIRONMENT, Reason.RESOURCES)))
    merges = Integration.objects.filter(superseded=False, status=Integration.Status.BLOCKED).select_related("work")
    blocked = [merge.work for merge in merges if merge.work.project_id == project.id and not merge.work.merged_sha]
    release = open_releases().filter(project=project).first()
    return [
        *repository_health(project),
        setup_health(project),
        HealthCheck(
            "works", not stuck, f"Waiting for a fix on this machine: {mentions(stuck)}." if stuck else "None is stuck."
        ),
        HealthCheck("merges", not blocked, f"Blocked: {mentions(blocked)}." if blocked else "None is blocked."),
        HealthCheck(
            "release",
            release is None or release.status != Release.Status.BLOCKED,
            f"{release.name} is {release.status}, so the Project is frozen." if release else "None is open.",
        ),
    ]
