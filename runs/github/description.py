"""Writes a pull request's description: the concerns, criteria, checks and provenance of one commit."""

import re

from works.config.secrets import masker_for
from works.evidence.checks import declared_checks, latest_runs, why_skipped
from works.handoff.state import last_review
from works.models import Decision, Work
from works.workflows.report import Verdict

START, END = "<!-- agentbox -->", "<!-- /agentbox -->"
# GitHub takes 65,536 characters.
MAX_CHARACTERS = 60_000
_BY_A_PERSON = (Decision.Kind.WAIVER, Decision.Kind.AMENDMENT, Decision.Kind.ACCEPTED_GAP, Decision.Kind.OUTSIDE_CHANGE)


def describe(work: Work) -> str:
    attempts = list(work.attempts.steps())
    review = last_review(work, attempts)
    verdicts = {verdict.index: verdict for verdict in review.criteria} if review else {}
    results = {run.name: f"{run.status} at {run.revision[:12]}" for run in latest_runs(work)}
    criteria = [_criterion(text, verdicts.get(index)) for index, text in enumerate(work.criteria)]
    checks = [
        f"- {_code_span(check.name)}: {why_skipped(work, check) or results.get(check.name, 'not run')}"
        for check in declared_checks(work)
    ]
    provenance = [
        f"{attempt.number}. {attempt.role}: {_code_span(attempt.profile)} ({attempt.resolution['harness']}, "
        f"{_code_span(attempt.resolution['model'] or 'model unknown')}), {attempt.outcome or attempt.status}"
        for attempt in attempts
    ]
    decisions = [
        f"- {decision.get_kind_display()}, by {_code_span(decision.actor)}: {_code_span(decision.text)}"
        for decision in work.decisions.filter(kind__in=_BY_A_PERSON).order_by("number")
    ]
    concerns = [f"- **{each.get_kind_display()}**: {_code_span(each.detail)}" for each in work.concerns_at_head]
    findings = [f"- {_code_span(str(each))}" for each in review.findings] if review else []
    verdict = "verified" if work.verified else "**unverified**: no check and no review has confirmed it"
    parts = [
        f"Closes {work.issue['url']}" if work.issue else "",
        f"Agent-Box Work `{work.id}`. The commit {work.head_sha} is {verdict}.",
        _section("Concerns", concerns),
        _section("Criteria", criteria),
        _section("Checks", checks),
        _section("Findings of the review", findings),
        _section("Decisions", decisions),
        _section("Provenance", provenance),
        _section("Objective", [_fenced(work.objective[:20_000])]),
    ]
    text = masker_for(work).text("\n\n".join(filter(None, parts))).replace("<!--", "<! --")
    # Cut at a line break: a cut inside a code span would let its text render as Markdown.
    text = text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS].rpartition("\n")[0]
    return f"{START}\n{text}\n{END}"


def replace_description(body: str, description: str) -> str:
    """Replace Agent-Box's part of a pull request's body, keeping what people wrote around it."""
    before, _, rest = body.partition(START)
    return f"{before}{description}{rest.partition(END)[2]}" if END in rest else f"{body}\n\n{description}".strip()


def _criterion(text: str, verdict: Verdict | None) -> str:
    if verdict is None:
        return f"- [ ] {_code_span(text)} (not judged)"
    evidence = f": {_code_span(verdict.evidence)}" if verdict.evidence else ""
    return f"- [{'x' if verdict.met else ' '}] {_code_span(text)}{evidence}"


def _section(title: str, lines: list[str]) -> str:
    return "\n".join([f"### {title}", "", *lines]) if lines else ""


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code_span(text: str) -> str:
    """Wrap text in a code span, so that it cannot mention a user, close an issue or load an image."""
    line = " ".join(text.split())[:500]
    return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}" if "`" in line else f"`{line}`"


def _fenced(text: str) -> str:
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"
