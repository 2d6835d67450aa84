"""Runs each candidate's tests on every other's code, and then starts the judge."""

from typing import Any

from runs.actions import create_work
from runs.actions.relations.choice import dismiss_judge
from runs.checks.other_commits import runs_on
from runs.checks.run import close_running_checks
from runs.failures import Failure
from runs.lifecycle.claims import Claim, Interrupted
from runs.lifecycle.next_job import queue_comparing
from runs.models import Job
from runs.sandbox.resources.limits import LimitPassed
from runs.worktrees.scratch import ScratchWorktree, SetupFailed
from runs.worktrees.workspace import Workspace
from works import ledger
from works.errors import Invalid
from works.evidence.checks import examined_checks, runs_at_head
from works.evidence.definitions.check_files import touched_files
from works.evidence.results.known_failures import failed_tests, has_only_known_failures
from works.git.merges.mixing import commit_with
from works.models import CheckRun, Comparison, Work
from works.planning.comparisons import candidates_of, unjudged, untested_pairs
from works.planning.judging import judge_request

NAMED_TESTS = 20
# Retries are limited, since a test may be what kills the worker.
MAX_RETRIES = 4


def _comparison(claim: Claim) -> Comparison:
    return Comparison.objects.get(pk=claim.job.arguments["comparison"])


def run(claim: Claim) -> None:
    comparison = _comparison(claim)
    candidates = candidates_of(comparison)
    try:
        for tests, code in untested_pairs(comparison, candidates):
            if claim.interruption():
                raise Interrupted
            _record(claim, tests, code, _cross_test(claim, tests, code))
    except Interrupted:
        return _end(claim, Job.Status.CANCELLED)
    if results := unjudged(comparison, candidates):
        _start_judge(claim, comparison, results)
    return _end(claim, Job.Status.SUCCEEDED)


def recover(claim: Claim, failure: Failure) -> None:
    for work in candidates_of(_comparison(claim)):
        ScratchWorktree(claim, work).discard()
    lost = Job.objects.filter(project=claim.job.project_id, kind=Job.Kind.COMPARE, arguments=claim.job.arguments)
    if not failure.retryable or lost.filter(reason=failure.detail).count() >= MAX_RETRIES:
        return give_up(claim, failure.detail)
    return _end(claim, Job.Status.CANCELLED, failure.detail)


def give_up(claim: Claim, why: str) -> None:
    """Leave what is missing as unknown, so that a person can choose all the same."""
    with claim.transaction():
        comparison = _comparison(claim)
        for tests, code in untested_pairs(comparison, candidates_of(comparison)):
            _record(claim, tests, code, {"status": "unknown", "detail": why})
        close_running_checks(claim)
        claim.finish(Job.Status.FAILED, reason=why)


def _cross_test(claim: Claim, tests: Work, code: Work) -> dict[str, Any]:
    """Run the checks on `code`'s head, with the test files as `tests` has them."""
    repository, names = code.project.repository, [check.name for check in examined_checks(code)]
    entries = {each.path: each.old for each in touched_files(code).tests}
    entries |= {each.path: each.new for each in touched_files(tests).tests}
    mixed = commit_with(repository, code.head_sha, entries, f"Use the tests of the Work {tests.id}\n")
    try:
        if repository.tree_of(mixed) == repository.tree_of(code.head_sha):
            runs = runs_at_head(code)
        else:
            runs = runs_on(Workspace(claim, work_id=code.id), mixed, names, purpose=CheckRun.Purpose.CROSS)
    except (SetupFailed, LimitPassed) as error:
        return {"status": "unknown", "detail": error.detail}
    failed = [run for run in runs.values() if run.status in CheckRun.RED and not has_only_known_failures(code, run)]
    failing = [name for run in failed for name in failed_tests(run)]
    return {
        "status": "failed" if failed else "passed",
        "detail": f"Failing checks: {', '.join(run.name for run in failed)}." if failed else "",
        "failed_tests": failing[:NAMED_TESTS],
        "failed_count": len(failing),
        "log": next((run.log_id for run in (*failed, *runs.values())), None),
    }


def _record(claim: Claim, tests: Work, code: Work, result: dict[str, Any]) -> None:
    pair = {"tests": tests.id, "code": code.id}
    commits = {"tests_commit": tests.head_sha, "code_commit": code.head_sha}
    cell = {**pair, **commits, "failed_tests": [], "failed_count": 0, "log": None, **result}
    with claim.transaction():
        comparison = _comparison(claim)
        others = [each for each in comparison.cross_tests if not pair.items() <= each.items()]
        ledger.change(comparison, "cross_tested", claim.actor, cross_tests=[*others, cell])


def _start_judge(claim: Claim, comparison: Comparison, results: list[Work]) -> None:
    request, letters = judge_request(comparison, results)
    with claim.transaction():
        comparison.refresh_from_db()
        if comparison.chosen_id:
            return
        dismiss_judge(comparison, claim.actor)
        try:
            judge = create_work(**request, actor=claim.actor)
        except Invalid:
            # Its Profile was deleted meanwhile.
            judge = None
        ledger.change(comparison, "judging", claim.actor, judge_work=judge, judged=letters)


def _end(claim: Claim, status: str, reason: str = "") -> None:
    with claim.transaction():
        close_running_checks(claim)
        claim.finish(status, reason=reason)
        # A candidate may have ended or changed meanwhile.
        queue_comparing(_comparison(claim), claim.actor)
