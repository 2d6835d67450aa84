"""The checks' part of the Work State. What it quotes is bounded, and the rest is in the files that it names."""

from django.utils.text import Truncator
from pydantic import BaseModel

from works.evidence.checks import declared_checks, latest_runs, why_skipped
from works.evidence.results.junit import results_of
from works.models import CheckRun, Work
from works.system.files import tail

# Both limits are divided among the failed checks.
QUOTED_CHARACTERS = 6000
MAX_FAILURES = 10
# For each list of changed tests.
NAMES_CHARACTERS = 400
_CHANGES = {
    "broken": "Newly failing",
    "removed": "Removed or newly skipped",
    "fixed": "Fixed",
    "added": "Added",
    "flaky": "Flaky",
}


class FailedTest(BaseModel):
    name: str
    message: str
    # Whether the test fails here but not on the base.
    is_new: bool


class CheckState(BaseModel):
    name: str
    command: str
    status: str | None = None
    revision: str | None = None
    stale: bool = False
    exit_code: int | None = None
    detail: str = ""
    log: str | None = None
    failing_output: str = ""
    # "waived" or "not affected".
    skipped: str = ""
    # The file with its results by test.
    results: str | None = None
    failed_tests: list[FailedTest] = []
    failed_test_count: int = 0


def check_states(work: Work) -> list[CheckState]:
    states = {check.name: CheckState(name=check.name, command=check.command) for check in declared_checks(work)}
    runs = latest_runs(work)
    shares = max(1, sum(run.status in CheckRun.RED for run in runs))
    for run in runs:
        states[run.name] = CheckState(
            name=run.name,
            command=run.command,
            status=run.status,
            revision=run.revision,
            stale=run.stale,
            exit_code=run.exit_code,
            detail=run.detail,
            log=str(run.log_path) if run.log_path else None,
            results=str(run.results.path) if run.results else None,
        )
        if run.status in CheckRun.RED:
            _add_failures(states[run.name], work, run, shares)
    for check in declared_checks(work):
        states[check.name].skipped = why_skipped(work, check)
    return list(states.values())


def _add_failures(state: CheckState, work: Work, run: CheckRun, shares: int) -> None:
    results, room = results_of(run), QUOTED_CHARACTERS // shares
    if not results or not results.failed:
        state.failing_output = tail(run.log_path, room) if run.log_path else ""
        return
    changes = work.test_changes if work.test_changes and work.test_changes["commit"] == run.revision else {}
    new = set(changes.get("broken", ()))
    shown = sorted(results.failed, key=lambda name: name not in new)[: max(1, MAX_FAILURES // shares)]
    each = (room - sum(map(len, shown))) // len(shown)
    state.failed_test_count = len(results.failed)
    state.failed_tests = [
        FailedTest(name=name, message=Truncator(results.messages.get(name, "")).chars(each), is_new=name in new)
        for name in shown
    ]


def describe_tests(work: Work) -> list[str]:
    """A line for each way in which the head's tests differ from the base's."""
    tests = work.tests or {}
    lines = [
        f"{label} ({tests['counts'][kind]}): {Truncator(', '.join(tests[kind])).chars(NAMES_CHARACTERS)}"
        for kind, label in _CHANGES.items()
        if tests.get(kind)
    ]
    return [*lines, *([work.proof["text"]] if work.proof else [])]
