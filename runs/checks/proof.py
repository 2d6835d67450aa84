"""Runs a Work's new and changed tests on the base's code, to show whether they test the change. It blocks nothing."""

from collections.abc import Mapping
from typing import Any

from runs.checks.against_base import Compared, listed
from runs.checks.other_commits import runs_on, runs_on_base
from runs.sandbox.resources.limits import LimitPassed
from runs.worktrees.scratch import SetupFailed
from runs.worktrees.workspace import Workspace
from works import ledger
from works.evidence.checks import passing_at_head, runs_at_head
from works.evidence.definitions.check_files import TouchedFiles, touched_files
from works.evidence.results.by_test import is_within
from works.evidence.results.junit import results_of
from works.git.merges.mixing import commit_with
from works.models import CheckRun

_FAILS_BEFORE = "Fails before, passes after: the Work's tests fail on the base's code, in {checks}."
_PASSES_WITHOUT = "Passes without the change: the Work's tests also pass on the base's code."
_UNKNOWN = "Whether the Work's tests fail without the change is unknown, since {why}."


def prove(workspace: Workspace, compared: Mapping[str, Compared]) -> None:
    work, proof = workspace.work, None
    names = [name for name, each in compared.items() if each.results and each.base_results] or passing_at_head(work)
    if names and _has_new_tests(touched := touched_files(work)):
        entries = {each.path: each.new for each in touched.tests}
        entries |= {each.path: each.head_entry for each in touched.definitions}
        commit = commit_with(work.project.repository, work.base_sha, entries, "Add the Work's tests to its base\n")
        try:
            proof = _proof_from(workspace, _runs_of(workspace, commit, names), compared)
        except SetupFailed:
            proof = _proof_from(workspace, {}, compared)
        except LimitPassed:
            text = _UNKNOWN.format(why="they pass a resource limit there")
            proof = _proof_from(workspace, {}, compared) | {"text": text}
    with workspace.claim.on_work() as current:
        ledger.change(current, "tests_tried", workspace.claim.actor, test_proof=proof)


def _has_new_tests(touched: TouchedFiles) -> bool:
    moved = {each.old for each in touched.tests}
    return any(each.new and each.new not in moved for each in touched.tests)


def _runs_of(workspace: Workspace, commit: str, names: list[str]) -> dict[str, CheckRun]:
    work = workspace.work
    if work.project.repository.tree_of(commit) == work.project.repository.tree_of(work.head_sha):
        # The Work changed nothing else.
        return {name: run for name, run in runs_at_head(work).items() if name in names}
    return runs_on(workspace, commit, names, purpose=CheckRun.Purpose.PROOF)


def _proof_from(workspace: Workspace, runs: dict[str, CheckRun], compared: Mapping[str, Compared]) -> dict[str, Any]:
    lists: dict[str, list[str]] = {"fails_before": [], "passes_without": []}
    proving, unexplained = [], []
    for name, run in runs.items():
        failing, passing = _by_test(run, compared[name]) if name in compared else ([], [])
        lists["fails_before"] += failing
        lists["passes_without"] += passing
        if failing:
            proving.append(name)
        elif run.status != CheckRun.Status.PASSED and not (name in compared and _fails_as_base(run, compared[name])):
            unexplained.append(name)
    on_base = runs_on_base(workspace, [] if proving else unexplained)
    proving += [name for name, run in on_base.items() if run.status == CheckRun.Status.PASSED]
    if proving:
        verdict, text = "fails_before", _FAILS_BEFORE.format(checks=", ".join(proving))
    elif why := _why_unknown(runs, unexplained, compared):
        verdict, text = "unknown", _UNKNOWN.format(why=why)
    else:
        verdict, text = "passes_without", _PASSES_WITHOUT
    return listed(workspace.work.head_sha, lists) | {"verdict": verdict, "text": text}


def _why_unknown(runs: dict[str, CheckRun], unexplained: list[str], compared: Mapping[str, Compared]) -> str:
    if not runs:
        return "setup fails there"
    if unexplained:
        return "the base fails without them too"
    added = {
        results.outcomes.get(test)
        for name, each in compared.items()
        if (results := results_of(runs.get(name)))
        for test in each.changes.added
    }
    return "the new ones are skipped there" if added == {"skipped"} else ""


def _fails_as_base(run: CheckRun, head: Compared) -> bool:
    results = results_of(run)
    return bool(results and head.base_results and results.failed and {*results.failed} <= {*head.base_results.failed})


def _by_test(run: CheckRun, head: Compared) -> tuple[list[str], list[str]]:
    """The head's passing tests that fail in `run`, on the base's code, and the head's new tests that pass there."""
    results = results_of(run)
    if not results or not head.results:
        return [], []
    added, fixed, failed = set(head.changes.added), set(head.changes.fixed), set(results.failed)
    unloaded = failed - head.results.outcomes.keys()
    passing = [name for name in head.results.named("passed") if name not in fixed]
    return (
        [name for name in passing if name in failed or (name in added and any(is_within(e, name) for e in unloaded))],
        [name for name in passing if name in added and results.outcomes.get(name) == "passed"],
    )
