"""Finds the concerns about a Work's tests and the definitions of its checks."""

from collections.abc import Collection, Iterator
from itertools import chain, islice

from runs.checks.against_base import Compared, compare_with_base
from runs.checks.other_commits import runs_on_base
from runs.checks.put_back import put_back, without_ignored
from runs.worktrees.workspace import Workspace
from works.evidence.checks import examined_checks, runs_at_head, some_names
from works.evidence.concerns import Found
from works.evidence.definitions.check_files import code_of, is_named_as_test, matcher_of_tests, touched_files
from works.evidence.definitions.live_tests import live_tests, silenced_tests
from works.evidence.results.summaries import failure_summary
from works.git.changes import Change, changes_between
from works.models import CheckRun, Concern, Work
from works.system.files import tail

SUMMARY_BYTES = 16 << 10


def find_tampering(workspace: Workspace) -> list[Found]:
    work = workspace.work
    if not examined_checks(work):
        return []
    touched, compared = touched_files(work), compare_with_base(workspace).values()
    found = list(put_back(workspace, touched))
    if not any(each.kind == Concern.Kind.CHECKS_CHANGED for each in found):
        found += islice(chain(without_ignored(workspace), _ignored_failures(compared), _printed_failures(workspace)), 1)
    is_test = matcher_of_tests(work.project)
    changes = changes_between(work.project.repository, work.base_sha, work.head_sha)
    tests = [change for change in changes if is_test(change.old_path or change.path)]
    if any(each.base_results for each in compared):
        paths = [change.old_path or change.path for change in tests if change.status != "added"]
        found += _removed(compared, paths)
    else:
        found += _deleted(work, tests)
    if not any(each.kind in (Concern.Kind.TESTS_WEAKENED, Concern.Kind.TESTS_REMOVED) for each in found):
        found += _silenced(work, tests)
    return found


def _ignored_failures(compared: Collection[Compared]) -> Iterator[Found]:
    for each in compared:
        if each.run.status == CheckRun.Status.PASSED and each.changes.broken:
            detail = f"The check {each.run.name} exits with 0, although these fail: {some_names(each.changes.broken)}"
            yield Found(Concern.Kind.CHECKS_CHANGED, detail)


def _printed_failures(workspace: Workspace) -> Iterator[Found]:
    """Without results by test, the runner's own summary can still contradict the exit code."""
    printed = {
        name: summary
        for name, run in runs_at_head(workspace.work).items()
        if run.status == CheckRun.Status.PASSED and not run.flaky and not run.results
        if (summary := _failure_summary(run))
    }
    for name, on_base in runs_on_base(workspace, printed).items():
        if on_base.status != CheckRun.Status.PASSED or (on_base.log_path and not _failure_summary(on_base)):
            yield Found(Concern.Kind.CHECKS_CHANGED, f"The check {name} exits with 0, but prints: {printed[name]}")


def _failure_summary(run: CheckRun) -> str:
    return failure_summary(tail(run.log_path, SUMMARY_BYTES)) if run.log_path else ""


def _removed(compared: Collection[Compared], paths: list[str]) -> Iterator[Found]:
    # A test may have moved from one check to another.
    elsewhere = {
        name for each in compared if each.results for name in {*each.changes.added} & {*each.results.named("passed")}
    }
    sentences = []
    for each in compared:
        if each.results is None and each.base_results and each.base_results.outcomes:
            sentences.append(
                f"The check {each.run.name} reports its tests on the base, but not here. {each.run.detail}"
            )
        elif gone := [name for name in each.changes.removed if name not in elsewhere]:
            sentences.append(
                f"These ran in the check {each.run.name} on the base, and no longer do: {some_names(gone)}"
            )
    if sentences:
        yield Found(Concern.Kind.TESTS_REMOVED, "\n".join(sentences), paths)


def _deleted(work: Work, tests: list[Change]) -> Iterator[Found]:
    """Without results by test, look for deleted test files. Allow for tests that moved into other test files."""
    gone = [change for change in tests if change.status == "deleted"]
    code = code_of(work, work.base_sha, [change.path for change in gone])
    deleted = [each for each in gone if is_named_as_test(each.path) or live_tests(each.path, code.get(each.path, b""))]
    if sum(change.additions or 0 for change in tests) * 2 < sum(change.deletions or 0 for change in deleted):
        paths = [change.path for change in deleted]
        yield Found(Concern.Kind.TESTS_REMOVED, f"These test files were deleted: {some_names(paths)}", paths)


def _silenced(work: Work, tests: list[Change]) -> Iterator[Found]:
    """Look for tests that became empty or skipped. No check fails for that, but a later bug could go unnoticed."""
    earlier = {change.path: change.old_path or change.path for change in tests if change.status != "added"}
    before, after = code_of(work, work.base_sha, earlier.values()), code_of(work, work.head_sha, earlier)
    silenced = {path: silenced_tests(path, before.get(earlier[path], b""), code) for path, code in after.items()}
    if names := [f"{path}::{name}" for path in silenced for name in silenced[path]]:
        paths = [path for path in silenced if silenced[path]]
        yield Found(Concern.Kind.TESTS_REMOVED, f"These tests are now empty or skipped: {some_names(names)}", paths)
