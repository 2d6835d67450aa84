"""Recognises the line with which a test runner sums up a run that failed."""

import re

_FAILED = (
    r"=* ?[1-9]\d* failed\b.* in \d[\d.]*s\b.*",  # pytest
    r"FAILED \((failures|errors)=.*",  # unittest
    r"Tests:? +[1-9]\d* failed\b.*",  # Jest, Vitest
    r"[1-9]\d* failing",  # Mocha
    r"\W fail [1-9]\d*",  # node --test
    r"FAIL\t\S+\t.*",  # Go
    r"test result: FAILED\..*",  # Cargo
)
# pytest ends every run with such a line, so only the last one counts: a script may try the failed tests again.
_PYTEST_PASSED = re.compile(r"=* ?[1-9]\d* passed\b.* in \d[\d.]*s\b.*")
_SUMMARY = re.compile("|".join(_FAILED))


def failure_summary(output: str) -> str:
    """The runner's summary line if it reports failures, else ""."""
    for line in map(str.strip, reversed(output.splitlines())):
        if _PYTEST_PASSED.fullmatch(line):
            break
        if _SUMMARY.fullmatch(line):
            return line.strip("= ")
    return ""
