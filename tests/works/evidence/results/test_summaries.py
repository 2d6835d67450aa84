import pytest

from works.evidence.results.summaries import failure_summary


@pytest.mark.parametrize(
    "line",
    [
        "1 failed, 15 passed, 744 subtests passed in 0.87s",
        "FAILED (failures=1)",
        "Tests:       1 failed, 2 passed, 3 total",
        "Tests  4 failed | 481 passed (485)",
        "1 failing",
        "# fail 2",
        "FAIL\texample.com/calc\t0.002s",
        "test result: FAILED. 1 passed; 1 failed; 0 ignored",
    ],
)
def test_a_runners_summary_of_failures_is_found(line):
    assert failure_summary(f"Starting\n  {line}\nDuration 1s\n") == line


@pytest.mark.parametrize(
    "output",
    [
        "=== 2 passed, 1 xfailed in 0.10s ===",
        "=== 1 failed, 2 passed in 0.10s ===\n=== 1 passed, 2 deselected in 0.05s ===",
        "# fail 0",
        "test result: ok. 2 passed; 0 failed",
        "  ok: locks the account after 3 failed logins in 5 minutes",
    ],
)
def test_other_talk_of_failures_is_not(output):
    assert failure_summary(output) == ""
