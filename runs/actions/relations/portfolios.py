"""Actions on Portfolios, and the calculation of a Portfolio's overall status."""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import groupby

from django.db import transaction

from runs.actions.relations.dependencies import supersede
from runs.lifecycle.next_job import queue_next_job
from works import ledger
from works.actor import Actor
from works.edits.steps import append_edit
from works.errors import Invalid, WrongState
from works.models import Edit, Portfolio, Work
from works.planning.create import draft_work
from works.planning.dependencies import failure_of, set_dependencies, with_dependencies
from works.vocabulary import Status

STANDINGS = ("empty", "open", "failed", "done", "reverted")


def members(portfolio: Portfolio) -> list[Work]:
    return list(portfolio.works.select_related("project").prefetch_related("depends_on", "integrations", "concerns"))


def portfolio_status(works: Sequence[Work]) -> str:
    current = [work for work in works if not work.superseded_by_id]
    merged = {work.id for work in current if work.merged_sha and not (work.reverts_id or work.parent_id)}
    if merged and merged <= {work.reverts_id for work in current if work.is_delivered}:
        return "reverted"
    if any(map(failure_of, current)):
        return "failed"
    return "empty" if not current else "done" if all(work.is_delivered for work in current) else "open"


def in_stages(works: Sequence[Work]) -> list[list[Work]]:
    """Group Works into stages, each of which depends only on earlier stages. Reverts come last."""
    by_id = {work.id: work for work in works}
    needs = {work.id: {each.id for each in work.depends_on.all()} & set(by_id) for work in works}
    depth: dict[str, int] = {}
    for key in TopologicalSorter(needs).static_order():
        depth[key] = max((depth[earlier] + 1 for earlier in needs[key]), default=0)

    def stage(work: Work) -> tuple[bool, int]:
        return bool(work.reverts_id), depth[work.id]

    ordered = sorted(works, key=lambda work: (stage(work), work.created_at))
    return [list(group) for _, group in groupby(ordered, stage)]


@transaction.atomic
def create_portfolio(*, name: str, works: Sequence[Work] = (), actor: Actor) -> Portfolio:
    portfolio = ledger.create(Portfolio(name=name, created_by=actor.name), actor, "name")
    add_works(portfolio=portfolio, works=works, actor=actor)
    return portfolio


@transaction.atomic
def add_works(*, portfolio: Portfolio, works: Sequence[Work], actor: Actor) -> None:
    for work in Work.objects.select_for_update().filter(pk__in=[work.pk for work in works]):
        if work.portfolio and work.portfolio != portfolio:
            raise Invalid("works", f"{work.mention} belongs to the Portfolio {work.portfolio.name} already.")
        ledger.change(work, "added_to_portfolio", actor, portfolio=portfolio)


@transaction.atomic
def remove_works(*, portfolio: Portfolio, works: Iterable[Work], actor: Actor) -> None:
    """Take Works out of the Portfolio. They go on, and keep their dependencies."""
    for work in Work.objects.select_for_update().filter(pk__in=[work.pk for work in works]):
        if work.portfolio_id not in (None, portfolio.id):
            raise Invalid("works", f"{work.mention} belongs to the Portfolio {work.portfolio}, not to this one.")
        ledger.change(work, "removed_from_portfolio", actor, portfolio=None)


def rename_portfolio(*, portfolio: Portfolio, name: str, actor: Actor) -> None:
    ledger.change(portfolio, "renamed", actor, name=name)


@transaction.atomic
def remove_portfolio(*, portfolio: Portfolio, actor: Actor) -> None:
    remove_works(portfolio=portfolio, works=portfolio.works.all(), actor=actor)
    ledger.note(portfolio, "removed", actor, old={"name": portfolio.name})
    portfolio.delete()


@transaction.atomic
def prepare_reverts(*, portfolio: Portfolio, actor: Actor) -> None:
    """Create a direct edit that reverts each merged Work, dependents first. A person still has to merge them."""
    # A task reached the target only with its parent.
    merged = portfolio.works.filter(reverts=None, parent=None).exclude(merged_sha="").order_by("-created_at")
    reverts = {each.reverts_id: each for each in portfolio.works.exclude(reverts=None).exclude(status=Status.CANCELLED)}
    originals = [work for work in merged if work.id not in reverts]
    if not originals:
        raise WrongState("No merged Work of this Portfolio is left to revert.")
    reverts |= {work.id: _draft_revert(work, actor) for work in originals}
    builds_on = {str(key): set(with_dependencies([str(key)])) - {key} for key in reverts}
    for work in originals:
        first = [reverts[key] for key, needed in builds_on.items() if work.id in needed]
        set_dependencies(reverts[work.id], first, actor)
    for work in originals:
        for cancelled in work.reverted_by.filter(status=Status.CANCELLED, superseded_by=None):
            supersede(work=cancelled, by=reverts[work.id], actor=actor)
        queue_next_job(reverts[work.id], actor)


def _draft_revert(work: Work, actor: Actor) -> Work:
    if work.project.removed_at:
        raise WrongState(f"The Project of {work.mention} was removed, so it cannot be reverted.")
    revert = draft_work(
        project=work.project,
        objective=f'Revert "{work.title}"\n\nThis reverts {work.merged_sha}.',
        workflow="direct_edit",
        target_branch=work.target_branch,
        portfolio=work.portfolio,
        reverts=work,
        serialize_overlapping=False,
        actor=actor,
    )
    append_edit(revert, Edit.Kind.REVERT, f"Revert {work.merged_sha[:12]}", actor)
    append_edit(revert, Edit.Kind.FINALIZE, "Finalise", actor)
    return revert
