"""Moves a Work from phase to phase, on an agent's report or on the results of its checks."""

from dataclasses import dataclass
from itertools import takewhile

from django.template.defaultfilters import pluralize
from django.utils.text import Truncator

from works import ledger
from works.actor import Actor
from works.decisions import decide, open_requests, undelivered_messages
from works.evidence.checks import checks_pass_at_head, due_checks, some_names
from works.evidence.concerns import Found, record_concerns
from works.models import Attempt, Concern, Decision, Work
from works.vocabulary import FailureClass, Outcome, Phase, Reason, Role
from works.workflows.definitions import Step
from works.workflows.report import Report, unjudged_criteria

_HOW_TO_REMOVE: dict[str, str] = {
    Concern.Kind.SECRET: "Take it out of the files, and read it from the environment instead. Don't quote it.",
    Concern.Kind.BULK: "Unless the objective calls for them, delete these files, and add generated ones to .gitignore.",
}


@dataclass(frozen=True)
class Wait:
    """Why a Work cannot go on without a person."""

    reason: str
    detail: str
    gaps: tuple[str, ...] = ()
    for_quota: bool = False


def follow_report(
    work: Work,
    attempt: Attempt,
    report: Report,
    actor: Actor,
    *,
    has_changes: bool,
    outside_scope: list[str],
    unresolved: list[str],
) -> Wait | None:
    if report.outcome == Outcome.BLOCKED:
        question = "\n".join([report.summary, *report.open_questions])
        decide(work, Decision.Kind.QUESTION, question, actor, attempt=attempt)
        return Wait(Reason.QUESTION, question)
    if report.outcome == Outcome.FAILED:
        return Wait(
            Reason.FAILED, f"The {attempt.role} gave up: {report.summary}\nRetry, replace it or cancel the Work."
        )
    if report.outcome == Outcome.PLANNED and (work.plan_approval or work.is_split):
        ledger.change(work, "proposed", actor, tasks=[task.model_dump() for task in report.tasks])
        asks = f"The Planner has {count} question{pluralize(count)}. " if (count := len(report.open_questions)) else ""
        what = (
            "the tasks, edit them, or send a message to have them"
            if work.is_split
            else "the plan, edit it, or send a message to have it"
        )
        return Wait(Reason.PLAN_APPROVAL, f"{asks}Accept {what} redone.")
    if report.outcome == Outcome.IMPLEMENTED and outside_scope:
        text = f"These files lie outside the allowed paths and must be put back: {', '.join(outside_scope[:50])}"
        decide(work, Decision.Kind.SENT_BACK, text, actor, failure_class=FailureClass.SCOPE)
        return _enter(work, Phase.EXECUTE, actor)
    if report.outcome == Outcome.IMPLEMENTED and unresolved:
        text = f"Conflict markers are left in: {', '.join(unresolved[:50])}"
        decide(work, Decision.Kind.SENT_BACK, text, actor, failure_class=FailureClass.IMPLEMENTATION)
        return _enter(work, Phase.EXECUTE, actor)
    if report.outcome == Outcome.IMPLEMENTED:
        close_conflicts(work, actor)
    if report.outcome == Outcome.IMPLEMENTED and not has_changes:
        detail = (
            f"The Executor changed nothing: {report.summary}\nAccept that, or send a message that says what to change."
        )
        return Wait(Reason.NO_CHANGES, detail)
    if attempt.role == Role.REVIEWER:
        record_unjudged(work, actor)
    if report.outcome in (Outcome.NEEDS_FIX, Outcome.NEEDS_REPLAN):
        unmet = [f"Not met: {work.criteria[v.index]} {v.evidence}".strip() for v in report.criteria if not v.met]
        text = "\n".join([f"{report.outcome}: {report.summary}", *map(str, report.findings), *unmet])
        decide(work, Decision.Kind.REVIEW, text, actor, attempt=attempt, failure_class=FailureClass.ACCEPTANCE)
    return follow(work, report.outcome, actor)


def record_unjudged(work: Work, actor: Actor) -> None:
    """Add or withdraw the concern `not_judged`, according to the latest valid review of the head."""
    reviews = work.attempts.steps().filter(role=Role.REVIEWER, head_before=work.head_sha, amendments=work.amendments)
    review, found = reviews.filter(review="").exclude(outcome="").last(), []
    if review and review.outcome == Outcome.APPROVED:
        skipped = unjudged_criteria(Report.model_validate(review.report), len(work.criteria))
        if named := "; ".join(f"“{Truncator(work.criteria[index]).chars(200)}”" for index in skipped):
            found = [Found(Concern.Kind.NOT_JUDGED, f"The Reviewer approved without a verdict on {named}.")]
    record_concerns(work, found, actor, kinds=[Concern.Kind.NOT_JUDGED])


def close_conflicts(work: Work, actor: Actor) -> None:
    """Clear the Work's merge conflicts, and have setup run again now that they are resolved."""
    if work.conflicts:
        ledger.change(work, "conflicts_resolved", actor, conflicts=[], prepared=False)


def follow_checks(work: Work, failed: list[str], actor: Actor) -> Wait | None:
    must_remove = _send_back_additions(work, actor)
    if failed:
        text = f"Checks failed at {work.head_sha[:12]}: {', '.join(failed)}"
        if work.tests and work.tests["broken"]:
            text += f"\nNewly failing: {some_names(work.tests['broken'])}"
        decide(work, Decision.Kind.SENT_BACK, text, actor, failure_class=FailureClass.IMPLEMENTATION)
    if failed or must_remove:
        return follow(work, Outcome.FAILED, actor)
    if not work.is_examined:
        # Only a waiver leads here. The check Job must still examine this commit for concerns.
        return None
    if work.accepted_sha == work.head_sha or work.review_is_waived or _is_approved(work):
        return finish(work, actor)
    return follow(work, Outcome.PASSED, actor)


def _send_back_additions(work: Work, actor: Actor) -> bool:
    """Tell the Executor to remove a secret or bulk, once for each kind. Returns whether it was told."""
    concerns = [each for each in work.open_concerns if each.kind in _HOW_TO_REMOVE and not each.inherited]
    if work.is_direct_edit or not concerns:
        return False
    told = set(work.decisions.filter(data__has_key="concern").values_list("data__concern", flat=True))
    new = [concern for concern in concerns if concern.kind not in told]
    for concern in new:
        text = f"{concern.get_kind_display()}: {concern.detail}\n{_HOW_TO_REMOVE[concern.kind]}"
        decide(work, Decision.Kind.SENT_BACK, text, actor, failure_class=FailureClass.SCOPE, concern=concern.kind)
    return bool(new)


def _last_reported(work: Work) -> Attempt | None:
    return work.attempts.steps().exclude(outcome="").last()


def _due_reviews(work: Work) -> list[Step]:
    """The reviews that have not approved the head and the current version of the task since the Executor's turn."""
    if not work.table.reviews:
        return []
    reported = work.attempts.steps().exclude(outcome="").defer("resolution", "report", "activity").reverse()
    latest = {each.review: each for each in list(takewhile(lambda each: each.role == Role.REVIEWER, reported))[::-1]}
    wanted = (Outcome.APPROVED, work.head_sha, work.amendments)
    approved = {name for name, each in latest.items() if (each.outcome, each.head_before, each.amendments) == wanted}
    return [step for step in work.table.reviews if step.review not in approved]


def _is_approved(work: Work) -> bool:
    return bool(work.table.reviews) and not _due_reviews(work)


def follow(work: Work, outcome: str, actor: Actor) -> Wait | None:
    target = work.table.phase_after(work.step, outcome) if work.step else Phase.DONE
    if target == Phase.REVIEW and (due := _due_reviews(work)):
        ledger.change(work, "moved", actor, review_step=due[0].review)
        return None if work.phase == Phase.REVIEW else _enter(work, target, actor)
    return finish(work, actor) if target in (Phase.REVIEW, Phase.DONE) else _enter(work, target, actor)


def _enter(work: Work, phase: str, actor: Actor) -> Wait | None:
    goes_back = work.table.goes_back(work.phase, phase)
    ledger.change(work, "moved", actor, phase=phase, round=work.round + goes_back)
    for binding in work.bindings.filter(**work.seat) if goes_back and work.escalation else ():
        last = work.attempts.steps().filter(**binding.seat).last()
        # Don't count the failed round against a Profile that took over after it.
        is_to_blame = last is not None and last.profile == binding.profile
        ledger.change(binding, "round_failed", actor, failed_rounds=binding.failed_rounds + is_to_blame)
    if work.round > work.max_rounds and not work.is_direct_edit:
        return Wait(
            Reason.ROUND_LIMIT, f"All {work.max_rounds} rounds are used. Retry for one more, or cancel the Work."
        )
    return None


def finish(work: Work, actor: Actor) -> Wait | None:
    """Move the Work to `done`, which nothing else does. Unanswered messages or stale evidence send it back instead."""
    if undelivered_messages(work).exists() or (work.writes and open_requests(work) and not work.accepted_sha):
        ledger.change(work, "moved", actor, phase=work.table.working_phase, accepted_sha="")
        return None
    has_checks = Phase.CHECKS in work.table.phases and bool(due_checks(work))
    if not work.is_examined or (has_checks and not checks_pass_at_head(work)):
        ledger.change(work, "moved", actor, phase=Phase.CHECKS)
        return None
    last, reviewed = _last_reported(work), _is_approved(work)
    if last and last.outcome == Outcome.APPROVED and not (reviewed or work.review_is_waived):
        ledger.change(work, "moved", actor, phase=Phase.CHECKS)
        return None
    result = {
        "commit": work.head_sha,
        "summary": (last.report or {}).get("summary", "") if last else work.title,
        "checked": has_checks,
        "reviewed": reviewed,
        # A further review covers only its own subject, so it alone does not verify the Work.
        "verified": has_checks or (reviewed and Role.REVIEWER in work.table.roles),
        "waived": [*work.waived_checks, *(["the review"] if work.review_is_waived and not reviewed else [])],
    }
    ledger.change(work, "moved", actor, phase=Phase.DONE, result=result)
    return None
