"""Chooses the worker for a Job: the least busy of those that have its agent installed."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable

from django.conf import settings

from runs.harnesses import HARNESSES
from runs.lifecycle.liveness import live_workers
from runs.models import Job, Lease, Worker
from runs.sandbox.system import system_environment
from runs.sandbox.tree_lock import pid_space
from works import home
from works.models import Binding, Profile


def agent_of(profile: Profile) -> str:
    """Return the harness or program that a worker needs for the Profile. Empty for a relative path or own PATH."""
    if not profile.command:
        return profile.harness
    program = profile.command[0]
    is_found_otherwise = "PATH" in profile.env or (os.sep in program and not os.path.isabs(program))
    return "" if is_found_otherwise else f"program:{program}"


def name_of(agent: str) -> str:
    return HARNESSES[agent].label if agent in HARNESSES else os.path.basename(agent.removeprefix("program:"))


def agent_needed_by(job: Job) -> str:
    """Return the agent that the Job starts, if any. Recovering a lost Job starts none, so any worker can do it."""
    name = job.arguments.get("profile") if job.kind in (Job.Kind.PROBE, Job.Kind.ASK, Job.Kind.SIGN_IN) else None
    if job.kind == Job.Kind.ATTEMPT and job.work:
        name = Binding.objects.filter(work=job.work, **job.work.seat).values_list("profile", flat=True).first()
    profile = Profile.objects.filter(name=name).first() if name and not job.started_at else None
    return agent_of(profile) if profile else ""


def is_installed_here(agent: str) -> bool:
    if program := agent.partition("program:")[2]:
        return bool(shutil.which(program, path=system_environment(home.root())["PATH"]))
    package = HARNESSES[agent].package if agent in HARNESSES else None
    return package is None or package.is_installed(home.harnesses())


def agents_here() -> dict[str, bool]:
    """Return whether this machine has each agent that is installable or named by a Profile."""
    named = map(agent_of, Profile.objects.only("harness", "command", "env"))
    installable = (name for name, harness in HARNESSES.items() if harness.package)
    return {agent: is_installed_here(agent) for agent in sorted({*installable, *named} - {""})}


def may_have(worker: Worker, agent: str) -> bool:
    """Whether the worker has the agent. True if unknown, as for a new Profile's program."""
    return bool(worker.agents.get(agent, True))


def offline_agent_waits() -> dict[str, str]:
    """Return a wait explanation, by name, for each Profile whose agent is installed only on offline machines.

    An agent that no machine has is an error instead, which the Attempt reports.
    """
    live = live_workers()
    offline = list(Worker.objects.exclude(host__in={worker.host for worker in live})) if live else []
    reasons = {}
    for profile in Profile.objects.all() if offline else ():
        agent = agent_of(profile)
        hosts = " or ".join(sorted({worker.host for worker in offline if worker.agents.get(agent)}))
        if hosts and not any(may_have(worker, agent) for worker in live):
            name = name_of(agent)
            reasons[profile.name] = f"No running worker has {name}. Start the one on {hosts}, or install it on another."
    return reasons


def is_elsewhere(profile: Profile) -> bool:
    """Whether another worker, running or offline, has the Profile's agent."""
    others = (worker for worker in live_workers() if (worker.pid, worker.pid_space) != (os.getpid(), pid_space()))
    return any(worker.agents.get(agent_of(profile)) for worker in others) or profile.name in offline_agent_waits()


def jobs_by_worker() -> Counter[str]:
    return Counter(owner for owner, _ in Lease.objects.exclude(owner=None).values_list("owner", "job").distinct())


def choose(agent: str, workers: Iterable[Worker], load: Counter[str], *, otherwise: Worker) -> Worker:
    """Return the least busy worker that may have the agent, else `otherwise`, which wins ties to save a message."""

    def cost(worker: Worker) -> tuple[bool, int, bool]:
        return worker.free_memory_mb < settings.AGENTBOX_MIN_FREE_MEMORY_MB, load[worker.id], worker != otherwise

    return min((worker for worker in workers if may_have(worker, agent)), key=cost, default=otherwise)
