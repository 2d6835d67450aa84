"""Compares the runs at a Work's head with those on its base, test by test, and records the outcome."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from runs.checks.other_commits import runs_on_base
from runs.worktrees.workspace import Workspace
from works import ledger
from works.evidence.checks import due_checks, runs_at_head
from works.evidence.definitions.check_files import changed_tests_text
from works.evidence.results.by_test import Changes, compare
from works.evidence.results.junit import Results, results_of
from works.models import CheckRun

MAX_LISTED = 200
_LISTS = ("broken", "fixed", "added", "removed")


@dataclass(frozen=True)
class Compared:
    """One check that names a JUnit report. The results are None where it left no usable report."""

    run: CheckRun
    results: Results | None
    base_results: Results | None
    changes: Changes

    @property
    def has_new_failure(self) -> bool:
        """Whether the base's failed tests can't explain this failed run."""
        if self.base_results is None:
            return False
        if self.results and self.results.failed:
            return bool(self.changes.broken)
        return self.results is None or bool(self.base_results.failed)


def compare_with_base(workspace: Workspace) -> dict[str, Compared]:
    """By the check's name. Call it once the checks have run at the head."""
    work = workspace.work
    reporting = {check.name for check in due_checks(work) if check.junit}
    runs = {name: run for name, run in runs_at_head(work).items() if name in reporting}
    if not runs:
        return {}
    on_base, (before, after), compared = runs_on_base(workspace, runs), changed_tests_text(work), {}
    for name, run in runs.items():
        results, base_results = results_of(run), results_of(on_base.get(name))
        changes = Changes()
        if results and base_results:
            changes = compare(base_results, results, before=before, after=after)
        elif results and name in on_base and on_base[name].status == CheckRun.Status.PASSED:
            changes = Changes(broken=results.failed)
        compared[name] = Compared(run, results, base_results, changes)
    return compared


def record_changes(workspace: Workspace, compared: Collection[Compared]) -> None:
    summary = _summary(compared, workspace.work.head_sha) if any(each.results for each in compared) else None
    with workspace.claim.on_work() as work:
        ledger.change(work, "tests_compared", workspace.claim.actor, test_changes=summary)


def _summary(compared: Collection[Compared], commit: str) -> dict[str, Any]:
    lists = {kind: [name for each in compared for name in getattr(each.changes, kind)] for kind in _LISTS}
    lists["flaky"] = [name for each in compared for name in each.run.flaky_tests]
    outcomes = [outcome for each in compared if each.results for outcome in each.results.outcomes.values()]
    totals = {outcome: outcomes.count(outcome) for outcome in ("passed", "failed", "skipped")}
    alone = [each.run.name for each in compared if each.results and not each.base_results]
    return listed(commit, lists, **totals) | {
        "note": f"The base has no results by test for {', '.join(alone)} to compare with." if alone else ""
    }


def listed(commit: str, lists: dict[str, list[str]], **counts: int) -> dict[str, Any]:
    """Lists of tests as a Work stores them: the start of each, and its full length in `counts`."""
    distinct = {kind: list(dict.fromkeys(names)) for kind, names in lists.items()}
    counts |= {kind: len(names) for kind, names in distinct.items()}
    return {"commit": commit, "counts": counts} | {kind: names[:MAX_LISTED] for kind, names in distinct.items()}
