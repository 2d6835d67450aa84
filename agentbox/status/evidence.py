"""Gathers all that answers "can I merge this?" about a Work. Its page, the API and `work show` present this."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from works.evidence.checks import declared_checks, latest_runs, why_skipped
from works.evidence.flags import Flags, flags_of
from works.evidence.merge_message import proposed_merge_message
from works.models import Attempt, CheckRun, Work
from works.vocabulary import Outcome, Role, Status
from works.workflows.report import Report

_JUDGED = (Outcome.APPROVED, Outcome.NEEDS_FIX, Outcome.NEEDS_REPLAN)


class ConcernEvidence(BaseModel):
    kind: str
    title: str
    detail: str
    paths: list[str]
    accepted_by: str | None


class CriterionEvidence(BaseModel):
    text: str
    met: bool | None = Field(description="Null without a verdict.")
    evidence: str


class CheckEvidence(BaseModel):
    name: str
    command: str
    status: str | None = Field(description="The status of its latest run. Null if it has not run.")
    revision: str | None
    stale: bool
    flaky: bool
    report_problem: str = Field(description="Why its latest run left no usable JUnit report, if it names one.")
    skipped: str = Field(description='"waived", "not affected" or empty.')

    @property
    def status_text(self) -> str:
        return str(CheckRun.Status(self.status).label).capitalize() if self.status else ""


class ReviewEvidence(BaseModel):
    name: str = Field(description="The name of a further review. Empty for the main review.")
    profile: str
    outcome: str
    commit: str
    stale: bool = Field(description="The Work has a newer commit, or was amended.")
    own_work: bool = Field(description="This Profile also wrote some of the change.")


class Evidence(BaseModel):
    commit: str | None
    concerns: list[ConcernEvidence] = Field(description="The concerns at the head, open or accepted.")
    criteria: list[CriterionEvidence]
    review: ReviewEvidence | None
    further_reviews: list[ReviewEvidence] = Field(description="The last verdict of each further review.")
    checks: list[CheckEvidence]
    flagged: Flags
    merge_message: str | None = Field(description="What a merge would say. Null if there is nothing to merge yet.")


def evidence_of(work: Work, steps: Sequence[Attempt]) -> Evidence:
    """`steps` is `work.attempts.steps()`."""
    reviews = {each.review: each for each in steps if each.outcome in _JUDGED}
    judge = reviews.pop("", None)
    # After an amendment, the verdicts' numbers may mean other criteria.
    verdicts = Report.model_validate(judge.report).criteria if judge and judge.amendments == work.amendments else []
    judged = {verdict.index: verdict for verdict in verdicts}
    can_merge = work.status == Status.COMPLETED and not work.is_delivered
    return Evidence(
        commit=work.head_sha or None,
        concerns=[
            ConcernEvidence(
                kind=each.kind,
                title=each.get_kind_display(),
                detail=each.detail,
                paths=each.paths,
                accepted_by=each.accepted_by or None,
            )
            for each in work.concerns_at_head
        ],
        criteria=[
            CriterionEvidence(text=text, met=verdict and verdict.met, evidence=verdict.evidence if verdict else "")
            for index, text in enumerate(work.criteria)
            for verdict in [judged.get(index)]
        ],
        review=_review(work, judge, steps) if judge else None,
        further_reviews=[_review(work, each, steps) for each in reviews.values()],
        checks=_checks(work),
        flagged=flags_of(work, steps),
        merge_message=(work.merge_message or proposed_merge_message(work)) if can_merge else None,
    )


def _review(work: Work, judge: Attempt, steps: Sequence[Attempt]) -> ReviewEvidence:
    authors = {each.profile for each in steps if each.writes and each.head_after not in ("", each.head_before)}
    if work.tasks:
        authors |= set(Attempt.objects.filter(work__parent=work, role=Role.EXECUTOR).values_list("profile", flat=True))
    return ReviewEvidence(
        name=judge.review,
        profile=judge.profile,
        outcome=judge.outcome,
        commit=judge.head_before,
        stale=(judge.head_before, judge.amendments) != (work.head_sha, work.amendments),
        own_work=judge.profile in authors,
    )


def _checks(work: Work) -> list[CheckEvidence]:
    runs = {run.name: run for run in latest_runs(work)}
    return [
        CheckEvidence(
            name=check.name,
            command=check.command,
            status=run.status if run else None,
            revision=run.revision if run else None,
            stale=bool(run and run.stale),
            flaky=bool(run and run.flaky),
            report_problem=run.detail if run and check.junit and _lacks_results(run) else "",
            skipped=why_skipped(work, check),
        )
        for check in (declared_checks(work) if work.writes else ())
        for run in [runs.get(check.name)]
    ]


def _lacks_results(run: CheckRun) -> bool:
    return run.status in (*CheckRun.GREEN, *CheckRun.RED) and not run.results_id and not run.stale
