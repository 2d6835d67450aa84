"""Reads the JUnit XML that a check wrote into results by test."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from junitparser import JUnitXml, JUnitXmlError, TestCase, TestSuite
from pydantic import BaseModel

from works.evidence import artifacts
from works.masking import Masker
from works.models import CheckRun
from works.system.terminal import without_escapes

Outcome = Literal["passed", "failed", "skipped"]

MAX_NAME = 300
MAX_MESSAGE = 2000
MAX_MESSAGES = 200


class BadReport(Exception):
    """A JUnit report is unusable. The message says why, and names the file."""


class Results(BaseModel):
    # By `GROUP::NAME`, where the group is the test's class, module or file.
    outcomes: dict[str, Outcome] = {}
    # The failure messages of the first MAX_MESSAGES failed tests.
    messages: dict[str, str] = {}

    def named(self, outcome: Outcome) -> list[str]:
        return [name for name, each in self.outcomes.items() if each == outcome]

    @property
    def failed(self) -> list[str]:
        return self.named("failed")


def results_of(run: CheckRun | None) -> Results | None:
    text = artifacts.read_text(run.results) if run and run.results else None
    return Results.model_validate_json(text) if text else None


def parse_reports(reports: Mapping[str, bytes], masker: Masker, root: str = "") -> Results:
    """Merge reports, given by path. One bad file fails them all, since its tests would seem to be gone.

    `root` is the worktree's path. It is taken out of names, since the base's tests run in another worktree.
    """
    results, seen = Results(), Counter[str]()
    for path, content in reports.items():
        for group, case in _cases(path, content):
            name = "::".join(filter(None, dict.fromkeys([group, case.name])))
            name = " ".join(masker.text(name.replace(f"{root}/", "") if root else name).split())[:MAX_NAME]
            seen[name] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            results.outcomes[name] = "passed" if case.is_passed else "skipped" if case.is_skipped else "failed"
            if results.outcomes[name] == "failed" and len(results.messages) < MAX_MESSAGES:
                results.messages[name] = _message(case, masker)
    return results


def _cases(path: str, content: bytes) -> list[tuple[str, TestCase]]:
    if not content.strip():
        raise BadReport(f"The JUnit report {path} is empty.")
    try:
        return list(_walk(JUnitXml.fromstring(content), ()))
    except JUnitXmlError as error:
        raise BadReport(f"The JUnit report {path} is malformed: it has no testsuite at its root.") from error
    except (SyntaxError, ValueError, LookupError, RecursionError) as error:
        raise BadReport(f"The JUnit report {path} is malformed: {error}.") from error


def _walk(suite: Any, above: tuple[str, ...]) -> Iterator[tuple[str, TestCase]]:
    """Iterating over junitparser's root would miss the tests that are in no suite."""
    for case in suite.iterchildren(TestCase):
        # Node's own runner gives every test the class "test".
        yield " > ".join(above) if case.classname == "test" else case.classname or "", case
    for inner in suite.iterchildren(TestSuite):
        yield from _walk(inner, (*above, inner.name or ""))


def _message(case: TestCase, masker: Masker) -> str:
    """The cause first, since a Handoff may quote only the start."""
    result = case.result[0]
    # XML cannot hold the escape character, so pytest spells it out.
    texts = ((text or "").replace("#x1B", "\x1b") for text in (result.message, result.text))
    headline, trace = (masker.text(without_escapes(text)).strip() for text in texts)
    if headline in trace[: len(headline) + 50]:
        return trace[:MAX_MESSAGE]
    return f"{headline[: MAX_MESSAGE // 2]}\n{trace[-MAX_MESSAGE // 2 :]}".strip()


def combine_tries(tries: list[Results]) -> tuple[Results, list[str]]:
    """The last try's results, and the flaky tests. A flaky test counts as passed if other tests fail too."""
    last = tries[-1]
    passed = {name for results in tries for name in results.named("passed")}
    flaky = sorted({name for results in tries for name in results.failed} & passed)
    if set(last.failed) <= passed:
        return last, flaky
    return Results(outcomes=last.outcomes | dict.fromkeys(flaky, "passed"), messages=last.messages), flaky
