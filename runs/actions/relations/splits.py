"""Turns the accepted tasks of a split into Works."""

from collections.abc import Mapping, Sequence
from typing import Any

from runs.lifecycle.next_job import queue_next_job
from works import ledger
from works.actor import Actor
from works.config.secrets import masker_for
from works.decisions import decide
from works.errors import Invalid
from works.models import Decision, Portfolio, Work
from works.planning.dependencies import set_dependencies
from works.planning.relatives import draft_task
from works.workflows.report import Task
from works.workflows.tasks import in_order, problem_with


def start_tasks(parent: Work, edited: Sequence[Mapping[str, Any]] | None, actor: Actor) -> None:
    """Start the `edited` tasks, or else the proposed ones. The parent then depends on them all."""
    if problem := problem_with(parent.tasks if edited is None else edited):
        raise Invalid("tasks", f"{problem[0].upper()}{problem[1:]}.")
    given = parent.tasks if edited is None else masker_for(parent).data(list(edited))
    tasks = [Task.model_validate(task).model_dump() for task in given]
    if parent.portfolio is None:
        portfolio = ledger.create(Portfolio(name=parent.title, created_by=actor.name), actor, "name")
        ledger.change(parent, "added_to_portfolio", actor, portfolio=portfolio)
    works = [draft_task(parent, task, actor) for task in tasks]
    for index in in_order(tasks):
        set_dependencies(works[index], [works[earlier] for earlier in tasks[index]["depends_on"]], actor)
        queue_next_job(works[index], actor)
    set_dependencies(parent, [*parent.depends_on.all(), *works], actor)
    heading = "Accepted these tasks:" if tasks == parent.tasks else "Edited the tasks, and accepted these:"
    text = "\n".join([heading, *(f"- {work.mention}" for work in works)])
    decide(parent, Decision.Kind.ACCEPTANCE, text, actor, tasks=[work.id for work in works])
    ledger.change(parent, "split", actor, tasks=tasks, prepared=False)
