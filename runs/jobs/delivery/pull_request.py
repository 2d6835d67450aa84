"""Pushes the commit that a person authorised, and opens or updates its pull request. Each step is idempotent."""

import json
from contextlib import suppress
from pathlib import Path

from runs.actions import request_checkpoint
from runs.actions.checks.waivers import recheck
from runs.failures import Failure
from runs.github.description import describe, replace_description
from runs.github.gh import api, ask, gh
from runs.lifecycle.claims import Claim
from runs.models import Job, PullRequest
from runs.worktrees import checkpoints
from runs.worktrees.workspace import Workspace
from works import ledger
from works.config.origin import origin_problem
from works.errors import EnvironmentFault, WrongState
from works.git.remote import fetch, push, unpushed_commits
from works.models import Work
from works.vocabulary import Status


def _pull(claim: Claim) -> PullRequest:
    return PullRequest.objects.select_related("work__project").get(work=claim.job.arguments["work"])


def run(claim: Claim) -> None:
    pull, sha = _pull(claim), claim.job.arguments["revision"]
    work, project = pull.work, pull.work.project
    if (work.status, work.head_sha) != (Status.COMPLETED, sha):
        raise EnvironmentFault("The Work was reopened before it was pushed. Ask again when it is done.")
    if problem := origin_problem(project, project.repository.push_address()):
        raise EnvironmentFault(problem)
    _require_saved(claim, work)
    _require_public_base(work)
    description = describe(work)
    # First, so that nothing is pushed if gh is missing or signed out.
    listed = ask(project, "pr", "list", "--head", work.branch, "--state", "open", fields="url,body,isCrossRepository")
    ours = next((each for each in listed if not each["isCrossRepository"]), None)
    push(project.repository, Path(project.path), sha=sha, branch=work.branch)
    with claim.transaction():
        ledger.change(_pull(claim), "pushed", claim.actor, pushed_sha=sha, conflicts=False)
        ledger.change(Work.objects.get(pk=work.pk), "based", claim.actor, base_on_remote=True)
    if ours:
        url, change = ours["url"], json.dumps({"body": replace_description(ours["body"], description)})
        # Not `gh pr edit`: before gh 2.82.1 it asks for classic Projects, which GitHub refuses.
        api(project, url, f"pulls/{url.rpartition('/')[2]}", "--method", "PATCH", "--input", "-", stdin=change)
    else:
        flags = ["--head", work.branch, "--base", work.target_branch, f"--title={work.title}", "--body-file", "-"]
        flags += ["--draft"] if claim.job.arguments["draft"] else []
        url = gh(project, "pr", "create", *flags, stdin=description).split()[-1]
    with claim.transaction():
        ledger.change(_pull(claim), "opened", claim.actor, status=PullRequest.Status.OPEN, url=url)
        claim.finish(Job.Status.SUCCEEDED, result={"url": url, "revision": sha})


def _require_saved(claim: Claim, work: Work) -> None:
    workspace, is_edited = Workspace(claim, work_id=work.id), (work.result or {}).get("commit") != work.head_sha
    if workspace.worktree.exists():
        with checkpoints.take_snapshot(workspace) as state:
            is_edited |= bool(state.changed) or state.head != work.head_sha
    if is_edited:
        with suppress(WrongState), claim.transaction():
            (request_checkpoint if work.worktree_path else recheck)(work=work, actor=claim.actor)
        raise EnvironmentFault("The Work was edited after its checks, which now run again. Ask again when it is done.")


def _require_public_base(work: Work) -> None:
    """Refuse if the Work's base has unpushed commits. A push would publish them, though no diff shows them."""
    repository = work.project.repository
    fetch(Path(work.project.path), work.target_branch)
    if unpushed := unpushed_commits(repository, work.base_sha, work.target_branch):
        raise EnvironmentFault("\n".join(["It builds on commits that origin lacks. Push them first:", *unpushed]))


def recover(claim: Claim, failure: Failure) -> None:
    if failure.retryable:
        return run(claim)
    return give_up(claim, failure.detail)


def give_up(claim: Claim, why: str) -> None:
    with claim.transaction():
        ledger.change(_pull(claim), "failed", claim.actor, detail=why)
        claim.finish(Job.Status.FAILED, reason=why)
