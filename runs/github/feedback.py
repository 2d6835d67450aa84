"""Reads a pull request's state, and sends its review comments and failed checks to the Work as findings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db import transaction

from runs.actions import send_findings
from runs.actions.checks.send_back import pull_conflicts, send_back
from runs.github.gh import api, ask, gh
from runs.lifecycle.next_job import open_job
from runs.models import PullRequest
from works import ledger
from works.actor import Actor, Scope
from works.errors import EnvironmentFault
from works.models import Work
from works.system.terminal import without_escapes
from works.vocabulary import Status

Findings = dict[str, dict[str, Any]]

# Anyone can comment on a public repository. Only these get to instruct an agent.
TRUSTED = ("OWNER", "MEMBER", "COLLABORATOR")
FAILED = ("FAILURE", "TIMED_OUT", "STARTUP_FAILURE", "ERROR")
MAX_FINDINGS_PER_SYNC = 200
MAX_CHARACTERS = 10_000
LOG_CHARACTERS = 4000
FIELDS = "state,author,baseRefName,mergeable,mergeCommit,headRefOid,commits,reviews,statusCheckRollup"
HEAD_UNMERGED = "It was merged without the Work's latest commit. Open another pull request for that, or merge it here."


def follow_pull_request(pull: PullRequest, actor: Actor) -> str | None:
    """Sync a pull request from GitHub. Returns its merge commit if it was merged with the Work's head."""
    work, project = pull.work, pull.work.project
    if pull.pushing:
        return None
    try:
        found = ask(project, "pr", "view", pull.url, fields=FIELDS)
        findings = _findings(pull, found) if found["state"] == "OPEN" else {}
    except EnvironmentFault as error:
        _update(pull, actor, trouble=error.detail)
        raise
    includes_head = work.head_sha in (found["headRefOid"], *(commit["oid"] for commit in found["commits"]))
    conflicts = found["mergeable"] == "CONFLICTING"
    trouble = HEAD_UNMERGED if found["state"] == "MERGED" and not includes_head else ""
    if found["baseRefName"] != work.target_branch:
        trouble = f"Its base is {found['baseRefName']} now. The Work counts as merged only in {work.target_branch}."
    _update(pull, actor, status=found["state"].lower(), trouble=trouble, conflicts=conflicts)
    _send_new_findings(pull, findings, actor)
    return str(found["mergeCommit"]["oid"]) if found["mergeCommit"] and includes_head else None


@transaction.atomic
def _update(pull: PullRequest, actor: Actor, **fields: Any) -> None:
    """Update the pull request's record, unless it was pushed again while GitHub was being queried."""
    if current := PullRequest.objects.filter(pk=pull.pk, job=pull.job_id).first():
        ledger.change(current, "seen", actor, **fields)


def _findings(pull: PullRequest, found: dict[str, Any]) -> Findings:
    """Return trusted reviews, line comments and failed checks, each under a key that is stable across polls."""
    findings: Findings = {}
    for review in found["reviews"]:
        if (
            review["authorAssociation"] in TRUSTED
            and review["state"] in ("COMMENTED", "CHANGES_REQUESTED")
            and review["body"].strip()
        ):
            findings[f"review:{review['id']}"] = {"text": f"{_login(review['author'])}: {review['body']}"}
    for comment in _line_comments(pull):
        # A reply by the pull request's own author is meant for the human reviewer, not for the agent.
        is_answer = comment.get("in_reply_to_id") and _login(comment["user"]) == _login(found["author"])
        if comment["author_association"] in TRUSTED and not is_answer:
            location = {"path": comment["path"], "line": comment.get("line") or comment.get("original_line")}
            findings[f"comment:{comment['id']}"] = {"text": f"{_login(comment['user'])}: {comment['body']}", **location}
    for check in _newest_runs(found["statusCheckRollup"] or []) if found["headRefOid"] == pull.work.head_sha else ():
        name, address = _name(check), check.get("detailsUrl") or check.get("targetUrl") or ""
        key = f"check:{found['headRefOid']}:{name}"
        is_new_failure = (check.get("conclusion") or check.get("state")) in FAILED and key not in pull.heard
        if is_new_failure and (log := _failed_log(pull, address)) is not None:
            end = without_escapes(log)[-LOG_CHARACTERS:]
            findings[key] = {"text": f"The check {name} fails on GitHub. {address}\n{end}".strip()}
    return findings


def _name(check: dict[str, Any]) -> str:
    return str(check.get("name") or check["context"])


def _newest_runs(checks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """GitHub also lists the runs that a later one has superseded. A queued run is newest, though it has no start."""
    in_order = sorted(
        checks, key=lambda run: (run.get("status", "COMPLETED") != "COMPLETED", run.get("startedAt") or "")
    )
    return list({(run.get("workflowName"), _name(run)): run for run in in_order}.values())


def _login(user: dict[str, Any] | None) -> str:
    return str((user or {}).get("login") or "ghost")  # A deleted account has no login.


def _line_comments(pull: PullRequest) -> Iterator[dict[str, Any]]:
    pages = api(pull.work.project, pull.url, f"pulls/{pull.number}/comments", "--paginate")
    while pages := pages.lstrip():
        page, end = json.JSONDecoder().raw_decode(pages)
        yield from page
        pages = pages[end:]


def _failed_log(pull: PullRequest, address: str) -> str | None:
    """Fetch a failed GitHub Actions job's log, which the agent has no credentials to read. None means not yet."""
    job = re.search(r"/actions/runs/\d+/jobs?/(\d+)", address)
    if job is None:
        return ""
    try:
        return gh(pull.work.project, "run", "view", "--job", job[1], "--log-failed")
    except EnvironmentFault as error:
        if "still in progress" not in error.detail:
            return ""
    # gh waits for the whole run, but the API has each job's log. Newer versions print colours only with the flag.
    for flags in ((), ("--allow-escape-sequences",)):
        with suppress(EnvironmentFault):
            log = api(pull.work.project, pull.url, f"actions/jobs/{job[1]}/logs", *flags)
            # What follows the last error is the job's own cleanup.
            before, mark, after = log.rpartition("##[error]")
            return before + mark + after.partition("\n")[0] if mark else log
    return None


@transaction.atomic
def _send_new_findings(pull: PullRequest, findings: Findings, actor: Actor) -> None:
    """Send new findings to the Work, unless it is merging, waiting for a person or cleaned up."""
    pull.refresh_from_db()
    work = Work.objects.select_for_update().get(pk=pull.work_id)
    new = dict([entry for entry in findings.items() if entry[0] not in pull.heard][:MAX_FINDINGS_PER_SYNC])
    is_merging_or_cleaned = work.status == Status.COMPLETED and (open_job(work) or work.cleanup == Work.Cleanup.DONE)
    # A message would count as the answer to what a person is being asked.
    if not work.takes_messages or work.intent or is_merging_or_cleaned or work.status == Status.WAITING:
        return
    # Act with a controller's scope, so that the message revokes "merge when green".
    github = Actor("github", Scope.CONTROLLER, actor.request_id, actor.job_id)
    if work.resolve_conflicts and pull_conflicts(work) and (key := f"conflict:{work.head_sha}") not in pull.heard:
        ledger.change(pull, "heard", actor, heard=[*pull.heard, key])
        send_back(work=work, actor=github)
    if not new:
        return
    listed = [finding | {"text": finding["text"].replace("\0", "")[:MAX_CHARACTERS]} for finding in new.values()]
    send_findings(work=work, findings=listed, text=f"From the pull request {pull.url}", actor=github)
    ledger.change(pull, "heard", actor, heard=[*pull.heard, *new])
