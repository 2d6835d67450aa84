"""Reads the report that ends an agent's turn. It tolerates a sloppy format, but never guesses an outcome."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal

import json_repair
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator, model_validator
from pydantic.alias_generators import to_snake

from works.masking import Masker
from works.vocabulary import Outcome
from works.workflows.definitions import OUTCOMES_OF_ROLE
from works.workflows.report_block import ReportBlock, report_blocks, without_report
from works.workflows.tasks import problem_with

_SEVERITIES = {
    **dict.fromkeys(("high", "critical", "blocker", "blocking", "major", "error", "p0", "p1"), "high"),
    **dict.fromkeys(("medium", "moderate", "warning", "p2"), "medium"),
    **dict.fromkeys(("low", "minor", "nit", "trivial", "info", "suggestion", "p3"), "low"),
}
_VERDICTS = {
    **dict.fromkeys(("met", "pass", "passed"), True),
    **dict.fromkeys(("not_met", "unmet", "fail", "failed", "partial", "partially"), False),
}


class InvalidReport(Exception):
    """The report is missing or malformed. The message goes to the agent, so that it can fix it."""


def _word(value: object) -> str:
    return re.sub(r"[\s-]+", "_", str(value).strip(" \t\n.*`").lower())


def _as_text(value: object) -> object:
    if isinstance(value, dict):
        return ": ".join(map(str, value.values()))
    return " ".join(map(str, value)) if isinstance(value, list) else value


def _as_list(value: object) -> object:
    if isinstance(value, str) and value.startswith("[") and value.endswith(("}]", '"]', "[]")):
        # Models often pass a tool's list as a string of JSON.
        value = json_repair.loads(value)
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item and not (isinstance(item, str) and _word(item) in ("", "none", "n/a"))]


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]


class _Part(BaseModel):
    # Other names that models give to the fields.
    synonyms: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _resolve_synonyms(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        given = {to_snake(_word(key) if " " in key else key): value for key, value in data.items() if value is not None}
        return {cls.synonyms[key]: value for key, value in given.items() if key in cls.synonyms} | given


class ReviewFinding(_Part):
    synonyms = {"file": "path", "lines": "line"} | dict.fromkeys(("description", "message", "issue", "finding"), "text")

    text: Text
    path: Text = ""
    line: int | None = None
    severity: Literal["high", "medium", "low", ""] = Field(default="", exclude_if=lambda severity: not severity)

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path and self.line else self.path
        return f"{self.text} ({place})" if place else self.text

    @field_validator("line", mode="before")
    @classmethod
    def _a_range_is_its_first_line(cls, line: object) -> int | None:
        return int(number[0]) if (number := re.search(r"\d{1,9}", str(line))) else None

    @field_validator("severity", mode="before")
    @classmethod
    def _normalise_severity(cls, severity: object) -> str:
        return _SEVERITIES.get(_word(severity), "")


class Verdict(_Part):
    index: int
    met: bool
    evidence: Text = ""

    @field_validator("met", mode="before")
    @classmethod
    def _accept_a_word(cls, met: object) -> object:
        return _VERDICTS.get(_word(met), met)


class Task(_Part):
    synonyms = {"paths": "allowed_paths", "dependencies": "depends_on", "acceptance_criteria": "criteria"}

    objective: Text
    criteria: Texts = []
    allowed_paths: Texts = []
    depends_on: list[int] = []

    @model_validator(mode="before")
    @classmethod
    def _objective_from_any_form(cls, task: object) -> object:
        if not isinstance(task, dict):
            return {"objective": task}
        parts = [str(task[name]) for name in ("title", "description") if task.get(name)]
        return {"objective": "\n\n".join(parts)} | task if parts else task

    @field_validator("depends_on", mode="before")
    @classmethod
    def _one_index_is_a_list(cls, indexes: object) -> object:
        return [indexes] if isinstance(indexes, int) else indexes if isinstance(indexes, list) else _as_list(indexes)

    @field_validator("allowed_paths")
    @classmethod
    def _from_the_root(cls, paths: list[str]) -> list[str]:
        return [path.removeprefix("./") for path in paths]


class Report(_Part):
    outcome: Outcome
    summary: Text
    findings: list[ReviewFinding] = []
    criteria: Annotated[list[Verdict], BeforeValidator(_as_list)] = []
    decisions: Texts = []
    open_questions: Texts = []
    next_actions: Texts = []
    # What the Planner of a split proposes.
    tasks: Annotated[list[Task], BeforeValidator(_as_list)] = Field(default=[], exclude_if=lambda tasks: not tasks)
    # The plan, the review or the answer: by default the message that the block ends.
    body: Text = ""

    @field_validator("outcome", mode="before")
    @classmethod
    def _normalise_outcome(cls, outcome: object) -> str:
        return _word(outcome)

    @field_validator("findings", mode="before")
    @classmethod
    def _a_sentence_is_a_finding(cls, items: object) -> object:
        listed: Any = _as_list(items)
        return [{"text": item} if isinstance(item, str) else item for item in listed]


def unjudged_criteria(report: Report, criteria_count: int) -> list[int]:
    """The indexes of the criteria on which the report gives no verdict."""
    return sorted(set(range(criteria_count)) - {verdict.index for verdict in report.criteria})


def parse_report(text: str, *, role: str, criteria_count: int, body: str | None = None, splits: bool = False) -> Report:
    blocks = report_blocks(text)
    if not blocks:
        raise InvalidReport("there is no fenced block tagged `agentbox`")
    report = validate_report(_decode(blocks[-1]), role=role, criteria_count=criteria_count, splits=splits)
    report.body = report.body or (without_report(text[: blocks[-1].start]).strip() if body is None else body)
    return report


def _load(content: str) -> object:
    with suppress(ValueError):
        # Raw line breaks in a string need no repair.
        return json.loads(content, strict=False)
    return json_repair.loads(content)


def _decode(block: ReportBlock) -> object:
    if not block.is_whole:
        raise InvalidReport("the block is cut off, or is not valid JSON")
    try:
        data = _load(block.content)
    except (ValueError, RecursionError) as error:
        raise InvalidReport(f"the block is not valid JSON ({error})") from error
    if isinstance(data, dict) and list(data) in (["agentbox"], ["report"]):
        (data,) = data.values()
    # Repairing JSON can merge a field into the string before it, which would lose a finding or an unmet criterion.
    for name in ("criteria", "findings"):
        if isinstance(data, dict) and not data.keys() & {name, "tasks"} and f'"{name}":' in block.content:
            raise InvalidReport(f"the block is not valid JSON before `{name}`")
    return data


def validate_report(data: object, *, role: str, criteria_count: int, splits: bool = False) -> Report:
    """With `splits`, a plan must come with its tasks. Otherwise any tasks are ignored."""
    if isinstance(data, dict) and not splits:
        data = {name: value for name, value in data.items() if _word(name) != "tasks"}
    allowed = OUTCOMES_OF_ROLE[role]
    wrong_outcome = f"the {role}'s outcome must be one of {', '.join(allowed)}"
    try:
        report = Report.model_validate(Masker().data(data))
    except ValidationError as error:
        problems = (
            wrong_outcome if e["loc"] == ("outcome",) else f"{'.'.join(map(str, e['loc'])) or 'the block'}: {e['msg']}"
            for e in error.errors()[:5]
        )
        raise InvalidReport("; ".join(problems)) from error
    except RecursionError as error:
        raise InvalidReport("the report is nested too deeply") from error
    if report.outcome not in allowed:
        raise InvalidReport(wrong_outcome)
    if re.fullmatch(r"(<[^<>]*>|\.\.\.|…)?", report.summary.strip()):
        raise InvalidReport("the summary is empty, or only a placeholder")
    is_proposal = splits and report.outcome == Outcome.PLANNED
    if is_proposal and (problem := problem_with([task.model_dump() for task in report.tasks])):
        raise InvalidReport(f"`tasks`: {problem}")

    if sorted(verdict.index for verdict in report.criteria) == list(range(1, criteria_count + 1)):
        # One verdict for each criterion, counted from 1.
        for verdict in report.criteria:
            verdict.index -= 1
    # Drop verdicts on unknown criteria, but reject unmet ones: a wrong number must not turn into an approval.
    unknown = [verdict for verdict in report.criteria if not 0 <= verdict.index < criteria_count]
    if criteria_count and any(not verdict.met for verdict in unknown):
        raise InvalidReport(f"criteria are numbered from 0 to {criteria_count - 1}")
    report.criteria = [verdict for verdict in report.criteria if verdict not in unknown]
    if report.outcome == Outcome.APPROVED and not all(verdict.met for verdict in report.criteria):
        report.outcome = Outcome.NEEDS_FIX
    return report
