"""Changes a Work's limits, and resumes the Works that are no longer out of budget."""

import time
from functools import partial

from django.db import transaction

from runs.background import BackgroundTasks
from runs.lifecycle.next_job import open_job, wait_for_person
from runs.lifecycle.steering import lock, resume
from runs.models import Job
from works import ledger
from works.actor import Actor, Scope
from works.models import Work
from works.planning.budgets import budget_wait, meters_for
from works.vocabulary import Reason

POLL_S = 3
# A Work goes on by itself only below this share of each limit. Otherwise a rolling day would start it for a few seconds
# again and again.
RESUME_BELOW = 0.9


@transaction.atomic
def set_limits(*, work: Work, limits: dict[str, float], actor: Actor) -> Job | None:
    """Replace the Work's limits. If it was out of budget and no longer is, it goes on."""
    lock(work, actor, to="change the limits of", also_when_completed=True)
    if any(limits.get(name, float("inf")) > limit for name, limit in work.limits.items()):
        actor.require_owner("raise a limit")
    ledger.change(work, "limited", actor, limits=limits)
    if work.reason != Reason.BUDGET:
        return open_job(work)
    if wait := budget_wait(work):
        wait_for_person(work, wait, actor)
        return None
    return resume(work, actor)


class BudgetWatcher:
    """Resumes Works once their Project's daily limit is raised or old usage expires. A Schedule resumes its own."""

    def __init__(self) -> None:
        self._background = BackgroundTasks("budget")
        self._next_at = 0.0

    def poll(self) -> None:
        if time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + POLL_S
            if waiting := list(Work.objects.filter(reason=Reason.BUDGET, budget=None).select_related("project")):
                self._background.start("", partial(_resume_if_below_limits, waiting))


def _resume_if_below_limits(waiting: list[Work]) -> None:
    for work in waiting:
        if all(meter.used < RESUME_BELOW * (meter.limit or 0) for meter in meters_for(work)):
            with transaction.atomic():
                if current := Work.objects.select_for_update().filter(pk=work.pk, reason=Reason.BUDGET).first():
                    resume(current, Actor("worker", Scope.OWNER))
