"""The only code that admits a Job. It grants the leases, within the limits on agents."""

from collections import Counter

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from runs.models import Job, Lease
from works import ledger
from works.actor import Actor


def resources_of(job: Job) -> list[str]:
    if job.kind == Job.Kind.INTEGRATE:
        return [f"worktree:{job.work_id}", f"integration:{job.project_id}"]
    return [f"worktree:{job.work_id}"] if job.work_id else [f"{job.kind}:{job.arguments}"]


def admit() -> list[Job]:
    """Admit what fits, by priority and then by age. The write lock is taken only if there is something to admit."""
    if not _admissible():
        return []
    with transaction.atomic():
        jobs = _admissible()
        for job in jobs:
            Lease.objects.bulk_create(Lease(resource=resource, job=job) for resource in resources_of(job))
            actor = Actor("dispatcher", request_id=job.request_id, job_id=job.id)
            ledger.change(job, "admitted", actor, admitted_at=timezone.now())
    return jobs


def _admissible() -> list[Job]:
    due = Q(not_before=None) | Q(not_before__lte=timezone.now())
    waiting = Job.objects.filter(due, status=Job.Status.QUEUED, admitted_at=None)
    if not waiting.exists():
        return []
    leases = list(Lease.objects.values_list("resource", "job__kind", "job__project"))
    taken = {resource for resource, _, _ in leases}
    agents = Counter(project for _, kind, project in leases if kind == Job.Kind.ATTEMPT)
    if agents.total() >= settings.AGENTBOX_MAX_AGENTS:
        waiting = waiting.exclude(kind=Job.Kind.ATTEMPT)

    chosen = []
    # By the Work's age, so that a Work that has begun is finished before a newer one starts.
    for job in waiting.select_related("project").order_by("priority", "work__created_at", "created_at"):
        if taken.intersection(resources_of(job)):
            continue
        if job.kind == Job.Kind.ATTEMPT and job.project:
            if agents.total() >= settings.AGENTBOX_MAX_AGENTS or agents[job.project.id] >= job.project.max_agents:
                continue
            agents[job.project.id] += 1
        taken.update(resources_of(job))
        chosen.append(job)
    return chosen
