"""Runs a release's checks and writes its manifest, or carries out the steps that a person has authorised."""

from runs.checks.at_commit import check_commit
from runs.checks.run import cancel_running_checks, close_running_checks
from runs.failures import Failure
from runs.lifecycle.claims import Claim, Interrupted
from runs.models import Job, Release, ReleaseStep
from runs.releases import gate
from runs.releases.conditions import ask_origin, checks_digest, read_git_facts
from runs.releases.manifest import write_manifest
from runs.releases.steps import run_step
from runs.worktrees.scratch import ScratchWorktree
from works import ledger
from works.evidence import artifacts
from works.evidence.checks import ALL_STAGES, declared_checks

Step = ReleaseStep.Status


def _release(claim: Claim) -> Release:
    return Release.objects.select_related("project").get(pk=claim.job.arguments["release"])


def run(claim: Claim) -> None:
    release = _release(claim)
    return _ship(claim, release) if claim.job.arguments.get("ship") else _check(claim, release)


def _check(claim: Claim, release: Release) -> None:
    project, revision = release.project, claim.job.arguments["revision"]
    scratch, checks = ScratchWorktree(claim, project, revision), declared_checks(project, ALL_STAGES)
    try:
        outcome = check_commit(scratch, checks, where=f"at {revision[:12]}", reuse=not claim.job.arguments.get("fresh"))
    except Interrupted:
        with claim.transaction():
            claim.finish(Job.Status.CANCELLED)
        return
    stored = None if outcome.problem else write_manifest(release, revision, outcome.runs)
    origin = ask_origin(release)
    with claim.transaction():
        release = _release(claim)
        release.evidence.set(outcome.runs)
        checked = {"revision": revision, "digest": checks_digest(project), "problem": outcome.problem, "origin": origin}
        manifest = artifacts.index(project, stored, claim.actor, revision=revision) if stored else None
        ledger.change(release, "checked", claim.actor, checked=checked, manifest=manifest)
        status = Job.Status.FAILED if outcome.problem else Job.Status.SUCCEEDED
        claim.finish(status, reason=outcome.problem, result={"revision": revision})


def _ship(claim: Claim, release: Release) -> None:
    """Recheck the gate, then run the authorised steps. A new commit on the target withdraws those that remain."""
    actor = claim.actor
    if release.status in Release.OPEN and release.checked:
        origin = ask_origin(release)
        with claim.transaction():
            ledger.change(release, "asked_origin", actor, checked=release.checked | {"origin": origin})
    facts = read_git_facts(release.project, release.name)
    with claim.transaction():
        release = _release(claim)
        gate.update_status(release, facts, actor)
        if obstacles := gate.obstacles(release):
            gate.withdraw_steps(release, f"The release was no longer ready. {' '.join(obstacles)}", actor)
        steps = list(release.steps.filter(status=Step.AUTHORISED))
    for step in steps:
        with claim.transaction():
            step.refresh_from_db()
            if step.status != Step.AUTHORISED:
                return claim.finish(Job.Status.CANCELLED, reason=step.detail)
            if claim.shutting_down.is_set():
                return _try_again(claim)
            ledger.change(step, "started", actor, status=Step.RUNNING)
        detail = run_step(claim, step)
        with claim.transaction():
            ledger.change(step, "done", actor, status=Step.DONE, detail=detail)
            if step == steps[-1]:
                return _end_released(claim, release)
    with claim.transaction():
        return claim.finish(Job.Status.CANCELLED, reason="Its authorisation was withdrawn.")


def _end_released(claim: Claim, as_passed: Release) -> None:
    """Mark the release as released, with the commit and conditions that it had when it passed the gate."""
    release = _release(claim)
    if release.status in Release.OPEN:
        passed = {"revision": as_passed.revision, "conditions": as_passed.conditions}
        ledger.change(release, "released", claim.actor, status=Release.Status.RELEASED, **passed)
    gate.note_steps(release, claim.actor)
    claim.finish(Job.Status.SUCCEEDED, result={"revision": as_passed.revision})


def _try_again(claim: Claim) -> None:
    claim.finish(Job.Status.CANCELLED)
    gate.queue_for(_release(claim), claim.actor, ship=True)


def recover(claim: Claim, failure: Failure) -> None:
    """Retry an interrupted tag or push, which is idempotent. A publish may not be, so it needs a new approval."""
    release = _release(claim)
    scratch = ScratchWorktree(claim, release.project)
    scratch.discard()
    cancel_running_checks(scratch, failure.detail)
    with claim.transaction():
        running = release.steps.filter(status=Step.RUNNING).first()
        if not failure.retryable:
            give_up(claim, failure.detail)
        elif running and running.action == ReleaseStep.Action.PUBLISH:
            give_up(claim, f"{failure.detail} It may have published, so check before you authorise it again.")
        elif claim.job.arguments.get("ship"):
            if running:
                ledger.change(running, "interrupted", claim.actor, status=Step.AUTHORISED)
            _try_again(claim)
        else:
            claim.finish(Job.Status.CANCELLED, reason=failure.detail)


def give_up(claim: Claim, why: str) -> None:
    with claim.transaction():
        release = _release(claim)
        close_running_checks(claim)
        for step in release.steps.filter(status=Step.RUNNING):
            ledger.change(step, "failed", claim.actor, status=Step.FAILED, detail=why)
        gate.withdraw_steps(release, "An earlier step failed.", claim.actor)
        if release.status == Release.Status.RELEASED:
            gate.note_steps(release, claim.actor)
        if revision := claim.job.arguments.get("revision"):
            checked = {"revision": revision, "digest": checks_digest(release.project), "problem": why}
            ledger.change(release, "checked", claim.actor, checked=checked, manifest=None)
        claim.finish(Job.Status.FAILED, reason=why)
