"""Carries out one authorised step. Each raises if it fails, and returns what it did."""

from pathlib import Path

from runs.lifecycle.claims import Claim
from runs.models import ReleaseStep
from runs.worktrees.commands.run_command import run_shell
from runs.worktrees.scratch import ScratchWorktree
from works import ledger
from works.config.origin import origin_problem
from works.errors import EnvironmentFault
from works.evidence import artifacts
from works.git.remote import commits_on_origin, fetch, push
from works.system import files

PUBLISH_TIMEOUT_S = 3600


def run_step(claim: Claim, step: ReleaseStep) -> str:
    if step.action == ReleaseStep.Action.PUBLISH:
        return _publish(claim, step)
    return _tag(step) if step.action == ReleaseStep.Action.TAG else _push(step)


def _is_tagged(step: ReleaseStep) -> bool:
    return step.release.project.repository.resolve(f"refs/tags/{step.release.name}") == step.revision


def _tag(step: ReleaseStep) -> str:
    release = step.release
    if not _is_tagged(step):
        digest = release.manifest.digest if release.manifest else ""
        message = f"{release.name}\n\nAgentbox-Release: {release.id}\nAgentbox-Manifest: sha256:{digest}\n"
        release.project.repository.tag(release.name, step.revision, message)
    return f"{step.revision[:12]} is tagged {release.name}."


def _push(step: ReleaseStep) -> str:
    project, branch, sha = step.release.project, step.release.branch, step.revision
    repository, checkout = project.repository, Path(project.path)
    if problem := origin_problem(project, repository.push_address()):
        raise EnvironmentFault(f"Nothing was pushed. {problem}")
    tag, where = step.release.name if _is_tagged(step) else "", f"at {sha[:12]} on {project.remote_url}."
    if step.action == ReleaseStep.Action.PUSH_TAG:
        if not tag:
            raise EnvironmentFault("This commit has no tag yet. Tag it first.")
        push(repository, checkout, sha=sha, tag=tag)
        return f"{tag} is {where} {branch} was not pushed."
    try:
        push(repository, checkout, sha=sha, branch=branch, tag=tag)
    except EnvironmentFault as error:
        if not _origin_has(step):
            fix = (
                f"If origin's {branch} is ahead or protected, bring this commit there by a merge or a pull request "
                "and push again, or push only the tag."
            )
            raise EnvironmentFault(f"Nothing was pushed. {fix}\n{error.detail}") from error
        if tag:
            push(repository, checkout, sha=sha, tag=tag)
        return f"origin's {branch} has this commit already." + (f" {tag} is {where}" if tag else "")
    return f"{branch} and {tag} are {where}" if tag else f"{branch} is {where} There was no tag to push."


def _origin_has(step: ReleaseStep) -> bool:
    project, branch = step.release.project, step.release.branch
    try:
        fetch(Path(project.path), branch)
        tip, _ = commits_on_origin(Path(project.path), branch=branch, tag=step.release.name)
        return bool(tip) and project.repository.is_ancestor(step.revision, tip)
    except EnvironmentFault:
        return False


def _publish(claim: Claim, step: ReleaseStep) -> str:
    project = step.release.project
    scratch, log = ScratchWorktree(claim, project, step.revision), project.folder.artifacts / f"publish-{step.id}.log"
    about = {"AGENTBOX_RELEASE": step.release.name, "AGENTBOX_REVISION": step.revision}
    with scratch.prepared():
        result = run_shell(
            scratch, project.publish_command, log=log, timeout_s=PUBLISH_TIMEOUT_S, publish=project.publish_env | about
        )
    stored = artifacts.describe_file(project, artifacts.Kind.PUBLISH_LOG, log)
    with claim.transaction():
        ledger.change(
            step, "logged", claim.actor, log=artifacts.index(project, stored, claim.actor, revision=step.revision)
        )
    if result.status == "cancelled":
        raise EnvironmentFault("The publish command was interrupted, and may have published.")
    if result.status != "passed":
        how = result.detail or f"The publish command exited with status {result.exit_code}."
        raise EnvironmentFault(f"{how}\n{files.tail(log, 2000)}".strip())
    return "The publish command succeeded."
