"""Gathers and ranks the results of a Comparison's candidates, for its page, the API and the CLI."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agentbox.status.evidence import Evidence, ReviewEvidence, evidence_of
from agentbox.status.reading import Reading, read_work
from agentbox.status.size import lines_of
from agentbox.status.usage import Total, total_of
from runs.lifecycle.next_job import comparing_job
from works.models import Comparison, Work
from works.planning.comparisons import candidates_of, cross_test, has_result, is_under_way
from works.planning.judging import recommended_in
from works.vocabulary import Reason, Role, Status
from works.workflows.ranking import CandidateFacts, ranked

STATUSES = RUNNING, READY, DECIDED = ("running", "ready", "decided")


@dataclass
class Candidate:
    work: Work
    # The Executor that the candidate was started with. `name` tells apart two candidates with the same Executor.
    profile: str
    name: str
    # Other Executors that took over from it.
    successors: list[str]
    reading: Reading
    has_result: bool
    evidence: Evidence
    lines: tuple[int, int] | None
    # The time and the usage leave out the plan, which all candidates share.
    active_s: float
    usage: Total
    rank: int = 0
    reasons: list[str] = field(default_factory=list)

    @property
    def reviews(self) -> list[ReviewEvidence]:
        return [each for each in (self.evidence.review, *self.evidence.further_reviews) if each]


@dataclass(frozen=True)
class Judgement:
    work: Work
    summary: str
    recommends: str | None
    # The id of the candidate behind each letter that the judge uses.
    letters: dict[str, str]


@dataclass(frozen=True)
class Overview:
    comparison: Comparison
    status: str
    # Best first.
    candidates: list[Candidate]
    cross_tests: list[dict[str, Any]]
    judgement: Judgement | None


def overview_of(comparison: Comparison) -> Overview:
    status, works = status_of(comparison), candidates_of(comparison)
    candidates = [_candidate(work) for work in works]
    for each in candidates:
        if len(same := [other.work for other in candidates if other.profile == each.profile]) > 1:
            each.name += f" #{same.index(each.work) + 1}"
    results = list(filter(has_result, works))
    cells = [cell for tests in results for code in results if (cell := cross_test(comparison, tests=tests, code=code))]
    judgement, names = _judgement(comparison, results), {each.work.id: each.name for each in candidates}
    order = ranked([_facts_of(each, cells, names, judgement) for each in candidates])
    for rank, (index, reasons) in enumerate(order, 1):
        candidates[index].rank, candidates[index].reasons = rank, reasons
    return Overview(comparison, status, [candidates[index] for index, _ in order], cells, judgement)


def status_of(comparison: Comparison) -> str:
    """Reloads the Comparison.

    The candidates, the cross tests and the judge each start the next as they end. Reading them in that order ensures
    that a step which starts meanwhile is seen.
    """
    works = candidates_of(comparison)
    has_yet_to_begin = not any(map(has_result, works)) and any(
        work.status == Status.DRAFT or work.reason in (Reason.APPROVAL, Reason.PLAN_APPROVAL) for work in works
    )
    is_busy = has_yet_to_begin or any(map(is_under_way, works)) or comparing_job(comparison)
    comparison.refresh_from_db()
    if comparison.chosen_id:
        return DECIDED
    return RUNNING if is_busy or (comparison.judge_work and is_under_way(comparison.judge_work)) else READY


def first_executor(work: Work) -> str:
    binding = work.bindings.get(role=Role.EXECUTOR)
    return str(work.ledger.get(entity_id=binding.id, action="created").new["profile"])


def _candidate(work: Work) -> Candidate:
    steps = list(work.attempts.steps())
    own = [each for each in work.attempts.filter(question="") if each.role != Role.PLANNER or each.round > 1]
    profile = first_executor(work)
    return Candidate(
        work=work,
        profile=profile,
        name=profile,
        successors=list(dict.fromkeys(each.profile for each in steps if each.writes and each.profile != profile)),
        reading=read_work(work),
        has_result=has_result(work),
        evidence=evidence_of(work, steps),
        lines=lines_of(work),
        active_s=sum(each.active_s for each in own),
        usage=total_of(each.usage for each in own if each.usage or each.ended_at),
    )


def _judgement(comparison: Comparison, results: Sequence[Work]) -> Judgement | None:
    if (judge := comparison.judge_work) is None:
        return None
    summary = (judge.result or {}).get("summary", "") if judge.status == Status.COMPLETED else ""
    named = recommended_in(summary, comparison.judged)
    # The recommendation no longer counts if the candidate has changed since.
    recommends = next((work.id for work in results if named == {"work": work.id, "commit": work.head_sha}), None)
    return Judgement(judge, summary, recommends, {letter: each["work"] for letter, each in comparison.judged.items()})


def _facts_of(
    each: Candidate, cells: list[dict[str, Any]], names: dict[str, str], judgement: Judgement | None
) -> CandidateFacts:
    work = each.work
    if not each.has_result:
        return CandidateFacts(each.name, unfinished="Nothing was changed" if work.result else each.reading.text)
    own = [cell for cell in cells if cell["code"] == work.id]
    return CandidateFacts(
        each.name,
        is_verified=work.verified,
        concerns=tuple(dict.fromkeys(concern.title for concern in each.evidence.concerns)),
        passes=tuple(names[cell["tests"]] for cell in own if cell["status"] == "passed"),
        fails=tuple(names[cell["tests"]] for cell in own if cell["status"] == "failed"),
        failed_tests=sum(cell["failed_count"] for cell in own),
        severe_findings=sum(finding.severity == "high" for finding in each.evidence.flagged.findings),
        is_recommended=bool(judgement and judgement.recommends == work.id),
        is_proven=bool(work.proof and work.proof["verdict"] == "fails_before"),
        lines=sum(each.lines or ()),
    )
