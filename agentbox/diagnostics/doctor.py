"""Says what works on this machine, and how to fix what doesn't."""

import shutil
import time
from collections.abc import Iterator
from typing import Any

import git
from django.db import DatabaseError, connection

from agentbox.diagnostics.project_health import HealthCheck, repository_health, setup_health
from agentbox.monitoring.configuration import wants_traces
from agentbox.storage.database import on_postgresql, prepare_database
from runs import limits
from runs.actions.agents.agent_setup import request_probe
from runs.github.gh import gh, repository_of
from runs.harnesses import HARNESSES
from runs.lifecycle.liveness import live_workers
from runs.models import Job, PullRequest
from runs.sandbox import runtime
from runs.sandbox.network_control import with_network_control
from runs.sandbox.provider import nesting_problem, probe
from runs.sandbox.resources import cgroup
from runs.sandbox.resources.limits import ResourceLimits
from works import home
from works.actor import Actor, Scope
from works.errors import EnvironmentFault
from works.models import Profile, Project
from works.system.full_disk import disk_problem

OLDEST_GIT = (2, 38)


def examine() -> Iterator[HealthCheck]:
    yield _git()
    yield sandbox_health()
    if full := disk_problem():
        # The other checks write.
        yield HealthCheck("disk", False, full)
        return
    yield _disk()
    yield _resource_limits()
    yield (database := _database())
    if not database.ok:
        return
    if on_postgresql():
        yield _password()
    yield _network_control()
    yield from _nested_sandbox()
    yield from _github()
    yield from _traces()
    workers = live_workers()
    yield HealthCheck(
        "worker", bool(workers), ", ".join(map(str, workers)) or "None is running. Start one with `agentbox up`."
    )
    for project in Project.objects.filter(removed_at=None).order_by("created_at"):
        problems = [each.detail for each in (*repository_health(project), setup_health(project)) if not each.ok]
        yield HealthCheck(f"project {project.name}", not problems, " ".join(problems) or project.path)
    for name, problem in HARNESSES.problems.items():
        yield HealthCheck(f"agent file {name}", False, problem)
    for profile in Profile.objects.order_by("name"):
        result = _handshake(profile)
        yield HealthCheck(
            f"profile {profile.name}", result["ok"], " ".join([result["detail"], *result.get("notes", [])])
        )


def _git() -> HealthCheck:
    version = git.Git().version_info
    name, ok = f"Git {'.'.join(map(str, version))}", version >= OLDEST_GIT
    return HealthCheck(
        "git", ok, name if ok else f"{name} is too old. Install {'.'.join(map(str, OLDEST_GIT))} or later."
    )


def sandbox_health() -> HealthCheck:
    provider = probe()
    without = f"{provider.problem} Until then a Work waits for you to accept running without a sandbox."
    return HealthCheck("sandbox", provider.enforced, f"bubblewrap {provider.version}" if provider.enforced else without)


def _nested_sandbox() -> Iterator[HealthCheck]:
    nesting = [name for name, harness in HARNESSES.items() if harness.nests_sandbox]
    names = Profile.objects.filter(harness__in=nesting).order_by("name").values_list("name", flat=True)
    if names and (program := probe().program) and (problem := nesting_problem(program)):
        yield HealthCheck("nested sandbox", False, f"{problem} Until then {', '.join(names)} can run no command.")


def _github() -> Iterator[HealthCheck]:
    """Check gh for each Project that is on GitHub. It is a fault only where Works land by pull request."""
    for project in Project.objects.filter(removed_at=None).exclude(remote_url="").order_by("created_at"):
        pulls = PullRequest.objects.filter(work__project=project, status=PullRequest.Status.OPEN)
        is_needed = pulls.exists() or (project.base_on_remote and "github" in project.remote_url)
        if not is_needed and "github" not in project.remote_url:
            continue
        host = repository_of(project.remote_url).split("/")[:-2] or ["github.com"]
        try:
            gh(project, "auth", "status", "--hostname", *host, timeout_s=15)
        except EnvironmentFault as error:
            need = "Its pull requests need gh." if is_needed else "Only issues and pull requests need gh."
            yield HealthCheck(f"gh for {project.name}", not is_needed, f"{need} {error.detail}")
        else:
            yield HealthCheck(f"gh for {project.name}", True, "It is signed in.")


def _traces() -> Iterator[HealthCheck]:
    try:
        if wants_traces():
            from agentbox.monitoring.otlp import Collector

            Collector(timeout_s=3).probe()
            yield HealthCheck("traces", True, "The collector answers.")
    except EnvironmentFault as error:
        yield HealthCheck("traces", False, error.detail)


def _network_control() -> HealthCheck:
    """Check network control. It is optional, so its absence is a fault only if a Project needs it."""
    support = with_network_control(probe()).network
    if support.level == "available":
        return HealthCheck("network control", True, f"{support.provider} {support.version}")
    projects = Project.objects.filter(removed_at=None)
    if names := [project.name for project in projects if project.allowed_domains]:
        waiting = f"Until then the Works of {', '.join(names)} wait for you to accept an open network."
        return HealthCheck("network control", False, f"{support.evidence} {waiting}")
    is_broken = runtime.is_installed() and probe().enforced
    return HealthCheck("network control", not is_broken, f"Only allowed_domains needs it. {support.evidence}")


def _resource_limits() -> HealthCheck:
    """Either way works, so this only informs."""
    problem, default = cgroup.problem(), ResourceLimits.defaults(home.root())
    way = f"By watching each command's processes. {problem}" if problem else "By control groups, in systemd scopes."
    figures = f"{default.memory_mb} MB of memory, {default.processes} processes, {default.disk_mb} MB of disk growth"
    return HealthCheck("resource limits", True, f"{way} Defaults: {figures}.")


def _disk() -> HealthCheck:
    free = shutil.disk_usage(home.root()).free
    fix = (
        "" if free >= limits.LEAST_FREE_DISK_BYTES else ". Free some space, for example by cleaning up finished Works."
    )
    return HealthCheck("disk", not fix, f"{free / (1 << 30):.1f} GiB free in {home.root()}{fix}")


def _database() -> HealthCheck:
    path = connection.settings_dict["NAME"]
    try:
        prepare_database()
        if on_postgresql():
            from agentbox.postgresql import server

            return HealthCheck("database", True, server.describe())
        with connection.cursor() as cursor:
            verdict = cursor.execute("PRAGMA quick_check").fetchone()[0]
    except EnvironmentFault as error:
        return HealthCheck("database", False, error.detail)
    except DatabaseError as error:
        verdict = str(error)
    fix = f"{path} is damaged ({verdict}). Restore a backup with `agentbox restore FILE --replace`."
    return HealthCheck("database", verdict == "ok", str(path) if verdict == "ok" else fix)


def _password() -> HealthCheck:
    from agentbox.postgresql import server

    if server.takes_no_password():
        danger = "PostgreSQL lets this user in without a password, so an agent could approve its own requests."
        return HealthCheck("database password", False, f"{danger} Set one, and require scram-sha-256 in pg_hba.conf.")
    return HealthCheck("database password", True, "PostgreSQL asks for it.")


def _handshake(profile: Profile) -> dict[str, Any]:
    """Test a Profile, through a running worker if there is one, since its PATH and variables are what count."""
    if live_workers():
        job = request_probe(profile=profile, actor=Actor("doctor", Scope.OWNER))
        while job.status in Job.OPEN and live_workers():
            time.sleep(0.1)
            job.refresh_from_db()
        if job.result:
            return dict(job.result)
    # The ACP library takes longer to load than all else, and only a worker needs it otherwise.
    from runs.agents.handshake import diagnose

    return diagnose(profile)
