"""The conditions of a release's gate, each with its evidence."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from django.db.models import F
from django.utils import timezone

from runs import limits
from runs.lifecycle.liveness import is_dead, live_workers
from runs.lifecycle.release_freeze import Freeze
from runs.models import Job, Release, ReleaseStep
from works import home
from works.config.environment import digest_of
from works.config.origin import origin_problem
from works.errors import EnvironmentFault
from works.evidence.checks import ALL_STAGES, declared_checks
from works.git.merges.landing import local_changes, require_idle
from works.git.remote import commits_on_origin
from works.models import Concern, Project, Work
from works.planning.dependencies import dependency_wait, mentions
from works.vocabulary import Reason, Status

PUSHES = (ReleaseStep.Action.PUSH, ReleaseStep.Action.PUSH_TAG)

LABELS = {
    "clean_checkout": "The checkout is clean",
    "remote": "The remote can take this commit",
    "tag": "The tag's name is free",
    "no_writing_job": "Nothing is writing",
    "empty_merge_queue": "The merge queue is empty",
    "no_direct_edit": "No direct edit is open",
    "required_merged": "The required Works are merged",
    "no_open_concern": "No merged Work has an open concern",
    "runtime": "Agent-Box is ready",
    "checks": "All checks passed on this commit",
    "steps": "No authorised step has failed",
}


@dataclass(frozen=True)
class Condition:
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class GitFacts:
    tip: str
    conditions: list[Condition]
    # Merge commits of required Works that are no longer on the target, because its history was rewritten.
    dropped: tuple[str, ...] = ()
    address: str = ""


def _condition(name: str, problem: str, otherwise: str) -> Condition:
    return Condition(name, not problem, problem or otherwise)


def ask_origin(release: Release) -> dict[str, str]:
    """What origin has, for the release's `checked`. Only a Job calls this, since it uses the network."""
    project = release.project
    try:
        if not project.remote_url or origin_problem(project, project.repository.push_address()):
            return {}
        branch, tag = commits_on_origin(Path(project.path), branch=release.branch, tag=release.name)
    except EnvironmentFault as error:
        return {"unreachable": error.detail}
    return {"branch": branch, "tag": tag}


def read_git_facts(project: Project, name: str) -> GitFacts:
    """Read the gate's facts from the local repository only. Call this outside a transaction."""
    repository, target = project.repository_at_a_glance, project.target_branch
    try:
        tip = repository.branch_tip(target)
        if tip is None:
            raise EnvironmentFault(f"The branch {target} no longer exists. Restore it.")
        require_idle(repository, target)
        changes = local_changes(repository, Path(project.path))
        address, tagged = repository.push_address(), repository.resolve(f"refs/tags/{name}")
        checked = project.releases.filter(status__in=Release.OPEN).values_list("checked", flat=True).first()
        origin = (checked or {}).get("origin", {})
        # Once the tag exists, the release must be able to finish: its commit may have reached origin another way.
        is_behind = tagged != tip and origin.get("branch") and not repository.contains(tip, origin["branch"])
        required = project.works.filter(required_by__status__in=Release.OPEN).exclude(merged_sha="")
        dropped = tuple(
            sha for sha in required.values_list("merged_sha", flat=True) if not repository.contains(tip, sha)
        )
    except EnvironmentFault as error:
        return GitFacts("", [Condition("clean_checkout", False, error.detail)])
    dirty = f"{project.path} has changes: {', '.join(changes[:10])}. Commit, ignore or undo them."
    # A first origin replaces no address that a push was meant for, so the gate registers it.
    moved = origin_problem(project, address) if project.remote_url else ""
    behind = f"origin's {target} has commits that yours lacks, so a push would fail. Pull, or run the checks again."
    reached = (
        f"{address} did not answer, so a push may fail. {origin['unreachable']}" if "unreachable" in origin else address
    )
    taken_there = ""
    if origin.get("tag", "") not in ("", tip):
        taken_there = f"origin has a tag {name} at {origin['tag'][:12]}. Abandon this release, and use another name."
    taken = f"The tag {name} is at {(tagged or '')[:12]}. Delete it, or abandon this release and use another name."
    return GitFacts(
        tip,
        [
            _condition("clean_checkout", dirty if changes else "", f"{project.path} has no changes."),
            _condition("remote", moved or (behind if is_behind else ""), reached if address else "There is no remote."),
            _condition("tag", taken if tagged not in (None, tip) else taken_there, f"{name} names no other commit."),
        ],
        dropped,
        address,
    )


def target_stability(release: Release, facts: GitFacts) -> list[Condition]:
    """Return the conditions that show the target is not about to move. Held-back Works cannot move it."""
    freeze, project = Freeze(release), release.project
    jobs = project.jobs.filter(status__in=Job.OPEN).select_related("work")
    under_way = [
        (job, work)
        for job in jobs
        if (work := job.work)
        and work.writes
        and (job.admitted_at or not (freeze.wait_of(work) or dependency_wait(work) or work.reason == Reason.OVERLAP))
    ]
    writing = [work for job, work in under_way if job.kind in Job.CARRYING]
    orphaned = [work for job, work in under_way if job.kind in Job.CARRYING and _is_orphaned(job)]
    merging = [work for job, work in under_way if job.kind == Job.Kind.INTEGRATE]
    begun = project.works.filter(workflow="direct_edit").exclude(base_sha="")
    editing = [w for w in begun.exclude(status__in=(Status.COMPLETED, Status.CANCELLED)) if not freeze.wait_of(w)]
    lost = f"The worker of {mentions(orphaned)} was lost. Its Job is being recovered." if orphaned else ""
    return [
        _condition(
            "no_writing_job",
            lost or (f"Still at work: {mentions(writing)}. Let that end, or stop it." if writing else ""),
            "No Job writes to a worktree.",
        ),
        _condition("empty_merge_queue", f"Still merging: {mentions(merging)}." if merging else "", "It is empty."),
        _condition(
            "no_direct_edit", f"Open: {mentions(editing)}. Finalise or cancel that." if editing else "", "None is open."
        ),
        _required_merged(release, facts),
    ]


def _required_merged(release: Release, facts: GitFacts) -> Condition:
    required = list(release.required.order_by("created_at"))
    missing = [work for work in required if not work.is_delivered]
    problems = [f"Not merged yet: {mentions(missing)}."] if missing else []
    problems += [
        f"{work.mention} was merged as {work.merged_sha[:12]}, which {release.branch} no longer has. "
        "Restore that commit, or no longer require the Work."
        for work in required
        if work.merged_sha in facts.dropped
    ]
    merged = f"Merged: {mentions(required)}." if required else "None is required."
    return _condition("required_merged", " ".join(problems), merged)


def no_open_concern(release: Release) -> Condition:
    """A merge in Agent-Box accepts a Work's concerns, so this finds the Works that were merged some other way."""
    still_open = Concern.objects.filter(withdrawn=False, accepted_by="", commit=F("work__head_sha"))
    merged = Work.objects.filter(pk__in=still_open.values("work")).exclude(merged_sha="").order_by("created_at")
    works = [work for work in merged if (work.project_id, work.target_branch) == (release.project_id, release.branch)]
    problem = f"Merged with an open concern: {mentions(works)}. Read it on the Work's page, and accept it there."
    return _condition("no_open_concern", problem if works else "", "None has.")


def _is_orphaned(job: Job) -> bool:
    return job.started_at is not None and any(
        lease.owner is None or is_dead(lease.owner) or (lease.expires_at and lease.expires_at < timezone.now())
        for lease in job.leases.all()
    )


def runtime() -> Condition:
    problem = "" if live_workers() else "No worker is running. Start `agentbox worker`."
    if shutil.disk_usage(home.root()).free < limits.LEAST_FREE_DISK_BYTES:
        problem = f"The disk of {home.root()} is nearly full. Free some space."
    return _condition("runtime", problem, "A worker is running, and the disk has room.")


def checks_digest(project: Project) -> str:
    sandbox = [project.subpath, project.read_paths, project.write_paths, project.accepted_gaps]
    # Added only if there are any, so that the digests in older records still match.
    sandbox += [*project.allowed_domains, *project.sockets]
    return digest_of([project.checks, project.setup_command, project.env, project.copy_files, sandbox])


def is_checked(release: Release, tip: str) -> bool:
    """Whether the last run of the checks, passed or not, was on this commit and with the current settings."""
    last = release.checked or {}
    return (last.get("revision"), last.get("digest")) == (tip, checks_digest(release.project))


def checks(release: Release, tip: str) -> Condition:
    last, names = release.checked, [check.name for check in declared_checks(release.project, ALL_STAGES)]
    if last is None:
        return Condition("checks", False, "They have not run yet.")
    if not is_checked(release, tip):
        why = (
            "the checks have changed" if last["revision"] == tip else f"the target is at {tip[:12] or 'no commit'} now"
        )
        return Condition("checks", False, f"The evidence for {last['revision'][:12]} is stale: {why}.")
    passed = f"Passed at {tip[:12]}: {', '.join(names)}." if names else "The Project has no checks."
    return _condition("checks", last["problem"], passed)


def steps(release: Release, tip: str) -> Condition:
    """Return the condition that no step has failed. For each action, only the latest authorisation counts."""
    latest = latest_steps(release, tip, with_withdrawn=False)
    failed = [step for step in latest.values() if step.status == ReleaseStep.Status.FAILED]
    problem = " ".join(
        f"The {step.action.replace('_', ' of the ')} failed. Authorise it again to retry. {step.detail}"
        for step in failed
    )
    return _condition("steps", problem, "None has failed.")


def latest_steps(release: Release, revision: str, *, with_withdrawn: bool = True) -> dict[str, ReleaseStep]:
    """The latest step of each action. Once one way of pushing has worked, the other's failure no longer counts."""
    latest: dict[str, ReleaseStep] = {}
    for step in release.steps.filter(revision=revision):
        if step.action in PUSHES and step.status == ReleaseStep.Status.DONE:
            latest = {name: each for name, each in latest.items() if name not in PUSHES or each.status == step.status}
        if with_withdrawn or step.status != ReleaseStep.Status.WITHDRAWN:
            latest[step.action] = step
    return latest
