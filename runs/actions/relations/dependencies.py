"""Actions to change a Work's dependencies or priority, or to supersede it with another Work."""

from django.db import transaction

from runs.lifecycle.next_job import open_job, queue_next_job
from runs.lifecycle.release_freeze import open_releases
from runs.lifecycle.steering import cancel, is_busy, lock, require_open_split, revoke_for_controller, withdraw_merge
from runs.models import Job
from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.errors import Invalid, WrongState
from works.models import Decision, Work
from works.planning.dependencies import set_dependencies
from works.vocabulary import Intent, Reason, Status


@transaction.atomic
def depend_on(*, work: Work, depends_on: list[Work], actor: Actor) -> Job | None:
    """Replace the list of Works that this Work waits for. A step that is already running finishes first."""
    lock(work, actor, to="change the dependencies of", also_when_completed=True)
    for task in (each for each in depends_on if each.parent_id == work.id and not each.is_delivered):
        require_open_split(task)
    set_dependencies(work, depends_on, actor)
    return _requeue_if_held(work, actor)


def _requeue_if_held(work: Work, actor: Actor) -> Job | None:
    job = open_job(work)
    is_held = work.in_queue and work.reason != Reason.BACKOFF and not is_busy(work)
    return queue_next_job(work, actor) if is_held else job


@transaction.atomic
def prioritize(*, work: Work, priority: int, actor: Actor) -> Job | None:
    """Set the Work's priority in the queue."""
    lock(work, actor, to="change the priority of", also_when_completed=True)
    ledger.change(work, "prioritized", actor, priority=priority)
    if (job := open_job(work)) and job.admitted_at is None:
        ledger.change(job, "prioritized", actor, priority=priority)
    return job


@transaction.atomic
def supersede(*, work: Work, by: Work, actor: Actor, field: str = "by") -> Job | None:
    """Cancel the Work. Another Work takes its place in its dependents, its Portfolio and any open release."""
    for each in (work, by):
        each.refresh_from_db(from_queryset=Work.objects.select_for_update())
    if by == work or by.status == Status.CANCELLED or by.intent == Intent.CANCEL:
        raise Invalid(field, "Name another Work, and one that is not cancelled.")
    if work.superseded_by:
        raise WrongState(f"This Work was already superseded by {work.superseded_by.mention}.")
    if work.merged_sha:
        raise WrongState("You cannot supersede a merged Work. Create a new one.")
    if by.parent_id != work.parent_id:
        raise Invalid(field, "Only a task of the same split can take a task's place. Create one with `supersedes`.")
    require_open_split(work)
    withdraw_merge(work, actor)
    set_dependencies(by, by.depends_on.exclude(pk=work.pk), actor, field=field)
    ledger.change(work, "superseded", actor, superseded_by=by)
    ledger.change(by, "supersedes", actor, portfolio=by.portfolio or work.portfolio, reverts=by.reverts or work.reverts)
    for dependent in work.dependents.select_for_update().filter(merged_sha=""):
        revoke_for_controller(dependent, actor)
        set_dependencies(dependent, dependent.depends_on.all(), actor, field=field)
        decide(dependent, Decision.Kind.DEPENDENCY, f"{by.mention} takes the place of {work.mention}.", actor)
        _requeue_if_held(dependent, actor)
    for release in open_releases().filter(required=work):
        release.required.remove(work)
        release.required.add(by)
        ledger.note(release, "required", actor, old={"work": work.id}, new={"work": by.id})
    return None if work.status == Status.CANCELLED else cancel(work, actor)
