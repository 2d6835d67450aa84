"""The resources that each kind of Job needs, and how to say that one is taken."""

import sys
from collections.abc import Mapping

from django.conf import settings

from runs.agents.accounts import folder_name
from runs.dispatch.fair_order import ACTIVE_PROJECTS, AGENTS, Need, Ticket, project_slots
from runs.models import Job
from works.config.environment import digest_of
from works.config.profiles import account_limit, account_of
from works.evidence.checks import ALL_STAGES, MERGE_STAGES, declared_checks
from works.models import Profile
from works.vocabulary import Reason

# How many cleanups, commands, questions or direct edits a Project may run at once. Counted per kind, apart from agents.
SIDE_JOBS = 2
PREVIEWS = 5
# The kinds that run a Project's commands and so take its exclusive resources. A preview would hold them for hours.
_EXCLUSIVE_KINDS = (
    Job.Kind.PREPARE,
    Job.Kind.ATTEMPT,
    Job.Kind.CHECK,
    Job.Kind.COMPARE,
    Job.Kind.INTEGRATE,
    Job.Kind.COMMAND,
    Job.Kind.RELEASE,
)
UNLIMITED = sys.maxsize
HEAVY_CHECKS = "heavy-checks"

_REASONS = {
    AGENTS: "The limit on agents, {limit}, is reached.",
    ACTIVE_PROJECTS: "The limit on active Projects, {limit}, is reached.",
    "project": "Its Project's limit on Works at once, {limit}, is reached.",
    "account": "The limit on agents for its Profile's account, {limit}, is reached.",
    HEAVY_CHECKS: "The limit on heavy checks, {limit}, is reached.",
    "heavy-check": "Another heavy check runs in its Project.",
    "budget": "Another agent of its Schedule is running.",
    "exclusive": "Another Job is using {name}.",
    "preview": "The limit on previews in its Project, {limit}, is reached.",
    "integration": "It is in the merge queue.",
}


def account_slots(profile: Profile) -> str:
    return f"account:{folder_name(account_of(profile))}"


def worktree(work_id: str | None) -> Need:
    return Need(f"worktree:{work_id}")


def lease_name(need: Need, job_id: str) -> str:
    """Where several Jobs may share a resource, each has a lease of its own."""
    return need.resource if need.limit == 1 else f"{need.resource}#{job_id}"


def resource_of(lease: str) -> str:
    return lease.partition("#")[0]


def explain(need: Need) -> tuple[Reason, str]:
    kind, _, name = need.resource.partition(":")
    reason = Reason.HEAVY_CHECK if kind.startswith("heavy") else Reason.CAPACITY
    return reason, _REASONS.get(kind, "It starts when a Job before it has ended.").format(limit=need.limit, name=name)


def ticket_for(job: Job, profiles: Mapping[str, Profile]) -> Ticket:
    work, project = job.work, job.project
    needs = [worktree(work.id)] if work else []
    next_needs: list[str] = []
    if work and work.is_direct_edit and job.kind in Job.CARRYING:
        needs.append(Need(f"edit:{job.project_id}", SIDE_JOBS))
    elif work and project and job.kind in Job.CARRYING:
        needs.append(Need(project_slots(project.id), project.max_agents))
        profile = next((profiles.get(b.profile) for b in work.bindings.all() if b.seat == work.seat), None)
        agent = _agent_slots(profile) if work.role else []
        if job.kind == Job.Kind.ATTEMPT:
            # One agent at a time spends a budget, so that two cannot both take the last of it.
            needs += [*agent, Need(f"budget:{work.budget_id}")] if work.budget_id else agent
        elif not work.base_sha:
            next_needs = [need.resource for need in agent]
    elif project and job.kind in (Job.Kind.INTEGRATE, Job.Kind.RELEASE):
        # Projects in one repository move the same branches and the same checkout.
        needs.append(Need(f"integration:{digest_of(project.git_dir)}"))
        needs += [Need(f"release:{project.id}")] if job.kind == Job.Kind.RELEASE else []
    elif project:
        needs.append(Need(f"{job.kind}:{project.id}", PREVIEWS if job.kind == Job.Kind.PREVIEW else SIDE_JOBS))
        needs += _agent_slots(profiles.get(job.arguments["profile"])) if job.kind == Job.Kind.ASK else []
    else:
        needs += [Need(f"{job.kind}:{digest_of(job.arguments)}"), Need(job.kind, SIDE_JOBS)]
    if project and (job.kind in _EXCLUSIVE_KINDS or (job.kind == Job.Kind.CLEANUP and project.teardown_command)):
        needs += [Need(f"exclusive:{name}") for name in set(project.exclusive)]
    if _is_heavy(job):
        needs += [Need(f"heavy-check:{job.project_id}"), Need(HEAVY_CHECKS, settings.AGENTBOX_MAX_HEAVY_CHECKS)]
    # By the Work's age, so that a Work that has begun is finished before a newer one starts.
    rank = work.created_at if work and job.kind in Job.CARRYING else job.created_at
    since = max(job.created_at, job.not_before or job.created_at)
    return Ticket(
        job.id, job.project_id or "", job.priority, rank.timestamp(), since.timestamp(), tuple(needs), tuple(next_needs)
    )


def _agent_slots(profile: Profile | None) -> list[Need]:
    account = [Need(account_slots(profile), account_limit(profile) or UNLIMITED)] if profile else []
    return [*account, Need(AGENTS, settings.AGENTBOX_MAX_AGENTS)]


def _is_heavy(job: Job) -> bool:
    if job.kind == Job.Kind.COMMAND:
        return any(check["heavy"] for check in job.arguments["checks"])
    owner = job.work or job.project
    stages: dict[str, tuple[str, ...]] = {
        Job.Kind.CHECK: ("work",),
        Job.Kind.COMPARE: ("work",),
        Job.Kind.INTEGRATE: MERGE_STAGES,
    }
    if job.kind == Job.Kind.RELEASE and not job.arguments.get("ship"):
        stages[job.kind] = ALL_STAGES
    return bool(owner and any(check.heavy for check in declared_checks(owner, stages.get(job.kind, ()))))
