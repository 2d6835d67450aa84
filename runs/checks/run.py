"""Runs one check on a worktree's commit, and records the result."""

import hashlib
from dataclasses import asdict, dataclass
from functools import reduce
from pathlib import Path

from django.utils import timezone

from runs.checks.reports import Reports
from runs.lifecycle.claims import Claim
from runs.sandbox.resources.limits import LimitPassed
from runs.sandbox.resources.meter import ResourceUsage
from runs.worktrees import checkpoints
from runs.worktrees.base import JobWorktree
from runs.worktrees.commands.run_command import ShellResult, command_environment, run_shell
from runs.worktrees.setup import files_to_copy
from works import ledger
from works.config.environment import digest_of
from works.evidence import artifacts
from works.evidence.checks import Check, some_names
from works.evidence.results.junit import BadReport, Results, combine_tries
from works.evidence.results.known_failures import forget_passing
from works.models import CheckRun
from works.system import files

MAX_FLAKY_TESTS = 200
# The fields of a check that can't change what a pass means, or that are compared apart. A fingerprint has the rest.
_NOT_A_SETTING = {"name", "command", "network", "paths", "stage", "timeout_s", "retries", "heavy"}


def _log(job_tree: JobWorktree, check_run: CheckRun) -> Path:
    return job_tree.owner.folder.artifacts / f"check-{check_run.id}.log"


def new_check_run(job_tree: JobWorktree, check: Check, *, tree: str = "", candidate_of: str = "") -> CheckRun:
    """Return an unsaved CheckRun for a check that is about to run. Pass `tree` only in a scratch worktree."""
    project = job_tree.project
    manifest = command_environment(job_tree).manifest
    variables = [entry for entry in manifest if entry["name"] != "HOME" and entry["source"] != "agentbox"]
    copied = {
        path: hashlib.sha256(Path(project.path, path).read_bytes()).hexdigest()
        for path in (files_to_copy(job_tree) if tree else [])
    }
    setting = [project.setup_command, project.subpath, project.read_paths, project.write_paths, project.sockets, copied]
    if job_tree.provider.limits_network:
        setting.append(job_tree.network_limit)
    setting += check.model_dump(exclude=_NOT_A_SETTING, exclude_defaults=True).values()
    return CheckRun(
        project=project,
        work=job_tree.work,
        job_id=job_tree.claim.job.id,
        name=check.name,
        command=check.command,
        stage=check.stage,
        revision=job_tree.head,
        tree=tree,
        candidate_of=candidate_of,
        fingerprint=digest_of([variables, job_tree.provider.describe(), check.network, setting]),
    )


def begin_check(job_tree: JobWorktree, check_run: CheckRun) -> None:
    """Record that the check is running. Call inside a fenced transaction."""
    check_run.created_at = timezone.now()
    ledger.create(check_run, job_tree.claim.actor, "name", "revision", "status")


def run_check(job_tree: JobWorktree, check: Check, check_run: CheckRun) -> CheckRun:
    """Raises LimitPassed if a limit stops the check, which then has neither passed nor failed."""
    if check_run._state.adding:
        with job_tree.claim.transaction():
            begin_check(job_tree, check_run)
    tries = [_try(job_tree, check, check_run)]
    while tries[-1].shell.status in CheckRun.RED and len(tries) <= check.retries:
        with _log(job_tree, check_run).open("a") as log:
            log.write(f"\n--- {tries[-1].shell.how} Retry {len(tries)} of {check.retries}. ---\n")
        tries.append(_try(job_tree, check, check_run))
    _end(job_tree, check_run, tries)
    if tries[-1].shell.status == "over_limit":
        raise LimitPassed(f"The check {check.name} was stopped. {tries[-1].shell.how}")
    return check_run


@dataclass(frozen=True)
class _Try:
    shell: ShellResult
    results: Results | None = None
    note: str = ""


def _try(job_tree: JobWorktree, check: Check, check_run: CheckRun) -> _Try:
    """Run the command once. What it changed is undone, so that a retry also sees exactly the commit."""
    reports, results, problem = Reports(job_tree, check.junit), None, ""
    log, network = _log(job_tree, check_run), check.network != "none"
    shell = run_shell(job_tree, check.command, log=log, timeout_s=check.timeout_s, network=network)
    if check.junit and shell.status not in ("cancelled", "over_limit"):
        try:
            results = reports.take()
            problem = "" if results.outcomes else f"The JUnit report {check.junit} is empty: it lists no test."
        except BadReport as error:
            problem = job_tree.masker.text(str(error))
    return _Try(shell, results, f"{problem} {_undo(job_tree, check_run)}".strip())


def _undo(job_tree: JobWorktree, check_run: CheckRun) -> str:
    return checkpoints.undo_changes(job_tree, f"the check {check_run.name}") if job_tree.worktree.exists() else ""


def _end(job_tree: JobWorktree, check_run: CheckRun, tries: list[_Try]) -> None:
    last, log, actor = tries[-1], _log(job_tree, check_run), job_tree.claim.actor
    log.touch()
    paths, flaky_tests = {"log": log}, list[str]()
    if last.results:
        results, flaky_tests = combine_tries([each.results for each in tries if each.results])
        paths["results"] = log.with_suffix(".json")
        files.write_atomically(paths["results"], results.model_dump_json(indent=1).encode())
    flaky = bool(flaky_tests) or (len(tries) > 1 and last.shell.status == "passed")
    how = f"Flaky: {some_names(flaky_tests) or 'it'} both failed and passed on this commit." if flaky else ""
    stored = {
        name: artifacts.describe_file(job_tree.owner, artifacts.Kind.CHECK_REPORT, path) for name, path in paths.items()
    }
    project = check_run.project
    is_on_target = project.known_failures and check_run.work is None and check_run.revision == project.tip
    with job_tree.claim.transaction():
        ledger.change(
            check_run,
            "ended",
            actor,
            status=CheckRun.Status.CANCELLED if last.shell.status == "over_limit" else last.shell.status,
            exit_code=last.shell.exit_code,
            detail=" ".join(filter(None, [last.shell.detail, how, last.note])),
            flaky=flaky,
            flaky_tests=flaky_tests[:MAX_FLAKY_TESTS],
            ended_at=timezone.now(),
            **asdict(reduce(ResourceUsage.then, (each.shell.usage for each in tries))),
            **{
                name: artifacts.index(job_tree.owner, each, actor, revision=check_run.revision)
                for name, each in stored.items()
            },
        )
        if is_on_target:
            forget_passing(check_run, actor)


def cancel_running_checks(job_tree: JobWorktree, why: str) -> None:
    for check_run in CheckRun.objects.filter(job_id=job_tree.claim.job.id, status=CheckRun.Status.RUNNING):
        _end(job_tree, check_run, [_Try(ShellResult("cancelled", detail=why), note=_undo(job_tree, check_run))])


def close_running_checks(claim: Claim) -> None:
    """Mark the Job's running checks cancelled without touching the worktree. Call inside a fenced transaction."""
    for check_run in CheckRun.objects.filter(job_id=claim.job.id, status=CheckRun.Status.RUNNING):
        ledger.change(check_run, "ended", claim.actor, status=CheckRun.Status.CANCELLED, ended_at=timezone.now())
