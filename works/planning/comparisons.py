"""What the candidates of a Comparison share, and which cross tests and judging are still due."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

from django.utils import timezone

from works import ledger
from works.actor import Actor
from works.decisions import ABOUT_THE_TASK, decide
from works.evidence import artifacts
from works.evidence.attachments import copy_attachments
from works.evidence.checks import examined_checks
from works.models import ArtifactRef, Comparison, Decision, Work
from works.transitions import Wait, follow
from works.vocabulary import Outcome, Phase, Reason, Role, Status

MAX_CANDIDATES = 5
_INACTIVE = (Status.DRAFT, Status.STOPPED, Status.CANCELLED)


def candidates_of(comparison: Comparison) -> list[Work]:
    return list(comparison.candidates.select_related("project", "comparison").order_by("created_at"))


def is_under_way(work: Work) -> bool:
    """Whether the candidate is making progress. One that waits for quota, or for the shared plan, is not."""
    return work.status in (Status.QUEUED, Status.RUNNING) and not work.awaits_quota and not plan_wait(work)


def has_result(work: Work) -> bool:
    """Whether the candidate completed with a change, even if it was cancelled later because another was chosen."""
    has_lost = work.comparison and work.comparison.chosen_id and work.superseded_by_id == work.comparison.chosen_id
    is_done = work.status == Status.COMPLETED or bool(has_lost and work.phase == Phase.DONE)
    return is_done and work.head_sha != work.base_sha


def cross_test(comparison: Comparison, *, tests: Work, code: Work) -> dict[str, Any] | None:
    """The result of one candidate's tests on another's code, at their present heads."""
    wanted = {"tests": tests.id, "tests_commit": tests.head_sha, "code": code.id, "code_commit": code.head_sha}
    return next((each for each in comparison.cross_tests if wanted.items() <= each.items()), None)


def untested_pairs(comparison: Comparison, candidates: Sequence[Work]) -> list[tuple[Work, Work]]:
    """The (tests, code) pairs of candidates that have no cross test yet."""
    pairs = permutations(filter(has_result, candidates), 2)
    untested = [(tests, code) for tests, code in pairs if not cross_test(comparison, tests=tests, code=code)]
    return [(tests, code) for tests, code in untested if examined_checks(code)]


def unjudged(comparison: Comparison, candidates: Sequence[Work]) -> list[Work]:
    """The candidates with a result, if the judge has not yet seen each of them at its current head."""
    results = list(filter(has_result, candidates))
    seen = {(each["work"], each["commit"]) for each in comparison.judged.values()}
    is_new = any((work.id, work.head_sha) not in seen for work in results)
    return results if comparison.judge and len(results) > 1 and is_new else []


def is_due(comparison: Comparison) -> bool:
    """Whether its candidates have ended, and cross tests or the judge are still to come."""
    candidates = candidates_of(comparison)
    if comparison.chosen_id or any(map(is_under_way, candidates)):
        return False
    return bool(untested_pairs(comparison, candidates) or unjudged(comparison, candidates))


def _has_plan(work: Work) -> bool:
    return work.phase != Phase.PLAN or work.round > 1


def _needs_plan(work: Work) -> bool:
    return work.comparison_id is not None and not _has_plan(work)


def plan_wait(work: Work) -> Wait | None:
    """The oldest candidate that is neither a draft nor stopped plans for all, and the others wait for that."""
    if not _needs_plan(work) or work.base_sha:
        return None
    candidates = list(Work.objects.filter(comparison=work.comparison_id).order_by("created_at"))
    planner = next((each for each in candidates if each.status not in _INACTIVE or each == work), work)
    if planner == work or any(map(_has_plan, candidates)):
        return None
    return Wait(Reason.DEPENDENCY, f"It waits for the plan that all candidates share. {planner.mention} makes it.")


def take_shared_plan(work: Work, actor: Actor) -> None:
    """If another candidate has a plan, copy it and skip planning. Call with the Work's row locked."""
    if not _needs_plan(work) or work.attempts.exists():
        return
    candidates = Work.objects.filter(comparison=work.comparison_id).order_by("created_at")
    if source := next(filter(_has_plan, candidates), None):
        share_briefing(source, work, actor)
        follow(work, Outcome.PLANNED, actor)


def share_briefing(source: Work, work: Work, actor: Actor) -> None:
    """Copy the task, plan and Decisions that `source` had before its first Executor. Later ones are about its code."""
    first = source.attempts.filter(role=Role.EXECUTOR).order_by("number").first()
    before = {"created_at__lt": first.created_at if first else timezone.now()}
    if not work.amendments:
        ledger.change(work, "amended", actor, objective=source.objective, criteria=source.criteria)
    copy_attachments(source, work, actor)
    plan = source.artifacts.filter(kind=ArtifactRef.Kind.PLAN, **before).order_by("created_at").last()
    if text := plan and artifacts.read_text(plan):
        artifacts.index(work, artifacts.store(work, ArtifactRef.Kind.PLAN, text.encode()), actor)
        decide(work, Decision.Kind.COMPARISON, f"The plan is the one that was made for the Work {source.id}.", actor)
    for each in source.decisions.filter(kind__in=ABOUT_THE_TASK, **before).order_by("number"):
        author = replace(actor, name="worker" if each.attempt_id else each.actor)
        decide(work, Decision.Kind(each.kind), each.text, author)
