"""Gathers what a Work's agents flagged for a person: findings, open questions and next actions."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from django.db.models import Max
from pydantic import BaseModel

from works.models import Attempt, Decision, Work
from works.vocabulary import Outcome, Role
from works.workflows.report import Report

MAX_OF_A_KIND = 100
_MOST_SEVERE_FIRST = ("high", "medium", "", "low")


class Flag(BaseModel):
    text: str
    role: str
    profile: str
    # The commit that the agent saw, to which a line number refers.
    commit: str


class FlaggedFinding(Flag):
    severity: str
    path: str
    line: int | None


class Flags(BaseModel):
    findings: list[FlaggedFinding] = []
    open_questions: list[Flag] = []
    next_actions: list[Flag] = []


def flags_of(work: Work, steps: Sequence[Attempt]) -> Flags:
    """`steps` is `work.attempts.steps()`. A question counts as answered once a person has written since."""
    reports = [(each, Report.model_validate(each.report)) for each in _still_current(work, steps)]
    asks = any(report.open_questions for _, report in reports)
    messages = work.decisions.filter(kind=Decision.Kind.MESSAGE).exclude(data__has_key="approval")
    answered = (messages.aggregate(last=Max("number"))["last"] or 0) if asks else 0
    findings: dict[str, FlaggedFinding] = {}
    questions: dict[str, Flag] = {}
    actions: dict[str, Flag] = {}
    for attempt, report in reports:
        source = {"role": attempt.role, "profile": attempt.profile, "commit": attempt.head_after or attempt.head_before}
        for finding in report.findings:
            place = {"path": _from_root(work, finding.path), "line": finding.line}
            findings[str(finding)] = FlaggedFinding(text=finding.text, severity=finding.severity, **place, **source)
        if answered <= attempt.last_decision:
            questions |= {text: Flag(text=text, **source) for text in report.open_questions if text.strip()}
        # The next actions of a Planner, or of a Reviewer who wants changes, are for this Work's agents to do.
        if report.outcome in (Outcome.IMPLEMENTED, Outcome.APPROVED, Outcome.EXPLORED):
            actions |= {text: Flag(text=text, **source) for text in report.next_actions if text.strip()}
    by_severity = sorted(findings.values(), key=lambda finding: _MOST_SEVERE_FIRST.index(finding.severity))
    return Flags(
        findings=by_severity[:MAX_OF_A_KIND],
        open_questions=list(questions.values())[-MAX_OF_A_KIND:],
        next_actions=list(actions.values())[-MAX_OF_A_KIND:],
    )


def planner_questions(work: Work) -> list[str]:
    return [
        flag.text for flag in flags_of(work, list(work.attempts.steps())).open_questions if flag.role == Role.PLANNER
    ]


def _still_current(work: Work, steps: Sequence[Attempt]) -> list[Attempt]:
    """Only the latest plan or review counts. All of an Executor's reports do, as later ones cover only repairs."""
    delivered = [
        each
        for each in steps
        if each.has_delivered and (each.role != Role.REVIEWER or each.amendments == work.amendments)
    ]
    latest = {each.seat_name: each for each in delivered}
    return [each for each in delivered if each.writes or latest[each.seat_name] is each]


def _from_root(work: Work, path: str) -> str:
    """Make a path relative to the repository's root. It may be absolute, or relative to the Project's folder."""
    if not path:
        return ""
    named = PurePosixPath(path)
    named = named.relative_to(work.folder.tree) if named.is_relative_to(work.folder.tree) else named
    in_project = str(PurePosixPath(work.project.subpath) / named)
    return in_project if in_project in work.changed_paths else str(named)
