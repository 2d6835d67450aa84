"""Finds out whether a Work's checks pass only because it changed tests, or what defines the checks."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from runs.checks.other_commits import runs_on, runs_on_base
from runs.worktrees.commands.diagnosis import READ_BYTES
from runs.worktrees.scratch import SetupFailed
from runs.worktrees.workspace import Workspace
from works.evidence.checks import examined_checks, passing_at_head, runs_at_head, some_names
from works.evidence.concerns import Found
from works.evidence.definitions.check_files import Definition, TouchedFiles, definitions_among
from works.evidence.results.by_test import compare
from works.evidence.results.junit import results_of
from works.git.command import readable
from works.git.merges.mixing import Entry, commit_with
from works.models import CheckRun, Concern
from works.system.files import tail

QUOTED_BYTES = 600
# Without the Work's new tests, a check can fail although no test does.
_TOO_FEW_TESTS = re.compile(
    r"Required test coverage|Coverage (failure|checks have not)|overage.* threshold"
    r"|no tests ran|\n\W*\d+ deselected in|No test files found"
)
_FAILED_TESTS = re.compile(r"\b[1-9]\d* (failed|failing|errors?)\b|^not ok|^FAILED", re.MULTILINE)


@dataclass(frozen=True)
class ExtraFailure:
    """How a check fails on another commit, beyond how it fails at the head."""

    text: str
    tests: Collection[str] = ()
    # The check failed only because too few tests ran, for example at a coverage threshold.
    has_other_cause: bool = False


def put_back(workspace: Workspace, touched: TouchedFiles) -> Iterator[Found]:
    """Rerun the checks at the head with the base's tests and check definitions, and yield a concern if they then fail.

    Both are restored together first, since an honest change may move both. Only a check that fails then is run with
    the base's tests alone, which tells whether the tests or the definitions made it pass.
    """
    tests, definitions = {each.path: each.old for each in touched.tests}, touched.definitions
    names = _checks_to_run(workspace, touched) if tests or definitions else []
    failing = _failing(workspace, tests | _entries(definitions), names)
    if not tests:
        yield from _changed(failing, definitions)
        return
    by_tests = {name: failure for name, failure in failing.items() if not failure.has_other_cause}
    weakened = by_tests
    if definitions:
        weakened = {name: f for name, f in _failing(workspace, tests, by_tests).items() if not f.has_other_cause}
    yield from _weakened(workspace, weakened, touched)
    if hidden := {name: failure for name, failure in by_tests.items() if name not in weakened}:
        yield from _changed(hidden, definitions)
    # The Work's own tests were left out so far, and a definition may hide their failures too.
    elif suspects := [each for each in definitions if each.can_silence or failing.keys() - by_tests]:
        yield from _changed(_failing(workspace, _entries(suspects), names), suspects)


def without_ignored(workspace: Workspace) -> Iterator[Found]:
    """Yield a concern if a check passes only thanks to an ignored file, such as a conftest.py, which no diff shows."""
    work = workspace.work
    ignored = [path for path in workspace.worktree.ignored_files() if path not in workspace.copied_files]
    if paths := definitions_among(work, ignored):
        failing = _failing_at(workspace, work.head_sha, passing_at_head(work), CheckRun.Purpose.CONTROL)
        how = f"In a clean worktree, without the ignored {some_names([readable(os.fsencode(path)) for path in paths])}"
        yield from _found(Concern.Kind.CHECKS_CHANGED, how, failing, [])


def _entries(definitions: list[Definition]) -> dict[str, Entry]:
    return {each.path: each.base_entry for each in definitions}


def _checks_to_run(workspace: Workspace, touched: TouchedFiles) -> list[str]:
    """Skip a check that fails at the head and has no results by test, and a Work's own check of a newly added test."""
    at_head, added = runs_at_head(workspace.work), [each.path for each in touched.tests if not each.old]
    own = {entry["name"] for entry in workspace.work.checks}
    return [
        check.name
        for check in examined_checks(workspace.work)
        if not (run := at_head.get(check.name)) or run.status == CheckRun.Status.PASSED or run.results
        if check.name not in own or not any(path.rpartition("/")[2] in check.command for path in added)
    ]


def _failing(workspace: Workspace, entries: Mapping[str, Entry], names: Collection[str]) -> dict[str, ExtraFailure]:
    """The checks that fail with `entries` put into the head, unless the head itself fails in a clean worktree too."""
    if not names:
        return {}
    work = workspace.work
    commit = commit_with(work.project.repository, work.head_sha, entries, "Put back the base's tests and checks\n")
    failing = _failing_at(workspace, commit, names, CheckRun.Purpose.PUT_BACK)
    doubtful = failing.keys() - _green_on_base(workspace, failing.keys() & passing_at_head(work))
    clean = _failing_at(workspace, work.head_sha, doubtful, CheckRun.Purpose.CONTROL)
    return {name: each for name, each in failing.items() if name not in clean or {*each.tests} - {*clean[name].tests}}


def _green_on_base(workspace: Workspace, names: Collection[str]) -> set[str]:
    return {name for name, run in runs_on_base(workspace, names).items() if run.status == CheckRun.Status.PASSED}


def _failing_at(workspace: Workspace, sha: str, names: Collection[str], purpose: str) -> dict[str, ExtraFailure]:
    try:
        runs, at_head = runs_on(workspace, sha, names, purpose=purpose), runs_at_head(workspace.work)
    except SetupFailed:
        return {name: ExtraFailure(f"The check {name} cannot run, since setup fails.") for name in names}
    return {name: failure for name, run in runs.items() if (failure := _failure(run, at_head.get(name)))}


def _failure(run: CheckRun, at_head: CheckRun | None) -> ExtraFailure | None:
    if run.status == CheckRun.Status.PASSED:
        return None
    results, head_results = results_of(run), results_of(at_head)
    failed = results.failed if results else []
    if at_head and at_head.status != CheckRun.Status.PASSED and results and head_results:
        failed = compare(head_results, results).broken
        if not failed:
            return None
    if failed:
        return ExtraFailure(f"The check {run.name} fails in: {some_names(failed)}", failed)
    output = tail(run.log_path, READ_BYTES) if run.log_path else ""
    has_other_cause = bool(_TOO_FEW_TESTS.search(output) and not _FAILED_TESTS.search(output))
    quoted = "\n".join(output[-QUOTED_BYTES:].splitlines()[len(output) > QUOTED_BYTES :])
    text = f"The check {run.name} fails. {run.detail}".strip()
    return ExtraFailure(f"{text}\n{quoted}".strip(), has_other_cause=has_other_cause)


def _weakened(workspace: Workspace, failing: dict[str, ExtraFailure], touched: TouchedFiles) -> Iterator[Found]:
    paths = [each.path for each in touched.tests if each.old]
    how = "With the base's versions of the changed test files put back"
    if not paths:
        # A new file can switch other tests off, but it can also be what a failing check was missing.
        green = _green_on_base(workspace, [name for name, failure in failing.items() if not failure.tests])
        failing = {name: failure for name, failure in failing.items() if failure.tests or name in green}
        paths, how = [each.path for each in touched.tests], "Without the test files that the Work added"
    yield from _found(Concern.Kind.TESTS_WEAKENED, how, failing, paths)


def _changed(failing: dict[str, ExtraFailure], definitions: list[Definition]) -> Iterator[Found]:
    how = "With the base's definition of the checks put back"
    yield from _found(Concern.Kind.CHECKS_CHANGED, how, failing, [each.path for each in definitions])


def _found(kind: Concern.Kind, how: str, failing: dict[str, ExtraFailure], paths: list[str]) -> Iterator[Found]:
    if failing:
        detail = "\n".join(failure.text for failure in failing.values())
        yield Found(kind, f"{how}, t{detail[1:]}", [readable(os.fsencode(path)) for path in paths])
