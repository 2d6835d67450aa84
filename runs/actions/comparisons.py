"""The actions on Comparisons: start one, add candidates to a Work, and choose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from runs.actions.relations.choice import choose_candidate
from runs.actions.work import create_work
from runs.lifecycle.next_job import merge_if_green, queue_next_job, withdraw_job
from runs.lifecycle.steering import lock, withdraw_merge
from runs.models import Job
from works import ledger
from works.actor import Actor, Scope
from works.config.profiles import require_profiles
from works.errors import Invalid, WrongState
from works.models import Comparison, Work
from works.planning.comparisons import MAX_CANDIDATES, share_briefing
from works.planning.create import require_owner_to_skip_approvals
from works.planning.dependencies import set_dependencies
from works.planning.relatives import draft_candidate
from works.vocabulary import Phase, Role, Status


@transaction.atomic
def create_comparison(
    *, executors: Sequence[str], judge: str = "", start: bool = True, actor: Actor, **request: Any
) -> Comparison:
    """Start one Work for each of the `executors`, with the same task, base and plan."""
    if not 2 <= len(executors) <= MAX_CANDIDATES:
        raise Invalid("executors", f"Name 2 to {MAX_CANDIDATES} Profiles. You may name one more than once.")
    require_profiles("executors", executors)
    request["bindings"] = request.get("bindings", {}) | {Role.EXECUTOR.value: executors[0]}
    first = create_work(start=False, actor=actor, **request)
    if problem := why_not_comparable(first):
        raise Invalid("workflow" if first.parent is None else "supersedes", problem)
    others = _add_candidates(first, executors[1:], judge, actor)
    for work in (first, *others) if start else ():
        queue_next_job(work, actor)
    return Comparison.objects.get(candidates=first)


@transaction.atomic
def compare_work(*, work: Work, executors: Sequence[str], judge: str = "", actor: Actor) -> Job | None:
    """Also try the Work's task with other Executors. They start from its base and its plan."""
    lock(work, actor, to="compare", also_when_completed=True)
    if problem := why_not_comparable(work):
        raise WrongState(problem)
    require_profiles("executors", executors)
    if work.integration:
        withdraw_merge(work, actor)
        withdraw_job(work, actor)
    for other in _add_candidates(work, executors, judge, actor):
        if Phase.PLAN not in work.table.phases:
            share_briefing(work, other, actor)
        if work.status != Status.DRAFT:
            queue_next_job(other, actor)
    return None


def why_not_comparable(work: Work) -> str:
    if Role.EXECUTOR not in work.table.roles or work.is_split:
        return "Only a Work that one Executor implements can be compared. Choose another workflow."
    if work.parent_id:
        return "A task of a split lands by itself, so it can't be compared."
    if work.comparison and not work.awaits_choice:
        return "Its Comparison is decided. Create a new one."
    if hasattr(work, "pull_request"):
        return "This Work was pushed for a pull request. Create a new Comparison instead."
    return ""


def _add_candidates(first: Work, executors: Sequence[str], judge: str, actor: Actor) -> list[Work]:
    require_profiles("judge", filter(None, [judge]))
    require_owner_to_skip_approvals(first, [*executors, judge], actor)
    comparison = first.comparison or ledger.create(
        Comparison(project=first.project, base_sha=first.base_sha, created_by=actor.name), actor, "base_sha"
    )
    ledger.change(comparison, "changed", actor, judge=judge or comparison.judge)
    ledger.change(first, "compared", actor, comparison=comparison)
    if (room := MAX_CANDIDATES - comparison.candidates.exclude(status=Status.CANCELLED).count()) < len(executors):
        raise Invalid("executors", f"A Comparison has at most {MAX_CANDIDATES} candidates, so {room} more can join.")
    # Whoever made the first was allowed to give it these settings.
    others = [draft_candidate(first, name, replace(actor, scope=Scope.OWNER)) for name in executors]
    for work in others:
        set_dependencies(work, first.depends_on.all(), actor)
    return others


@transaction.atomic
def choose(*, comparison: Comparison, work: Work, actor: Actor) -> Job | None:
    """Choose a candidate, at any time. The others are superseded and cleaned up, and their branches stay."""
    actor.require_owner("choose a candidate")
    comparison.refresh_from_db(from_queryset=Comparison.objects.select_for_update())
    if work.comparison_id != comparison.id:
        known = ", ".join(comparison.candidates.order_by("created_at").values_list("id", flat=True))
        raise Invalid("work", f"{work.mention} is no candidate of this Comparison. Use one of {known}.")
    if comparison.chosen and comparison.chosen != work:
        raise WrongState(f"{comparison.chosen.mention} was chosen already.")
    if comparison.chosen:
        return None
    lock(work, actor, to="choose", also_when_completed=True)
    choose_candidate(work, actor)
    comparison.refresh_from_db()
    return merge_if_green(work, actor) if work.status == Status.COMPLETED else None
