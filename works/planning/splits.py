"""How a task gets onto the branch of the Work that it was split from."""

from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.models import Decision, Work
from works.vocabulary import Phase, Status

# After this many tries to land, a task that conflicts or fails the checks of its merge waits for a person.
MAX_LANDINGS = 6


def open_tasks(parent: Work) -> list[Work]:
    tasks = parent.children.filter(merged_sha="").exclude(status=Status.CANCELLED) if parent.tasks else ()
    return list(tasks)


def landing_wait(task: Work) -> str:
    """Why the task can't land now, or "". The parent's branch can move only while no worktree has it checked out."""
    parent = task.parent
    if parent and parent.status == Status.STOPPED:
        return f"It lands once {parent.mention}, of which it is a task, goes on."
    if parent and not parent.depends_on.filter(pk=task.pk).exists():
        return (
            f"{parent.mention} no longer depends on this task, so it does not land. Cancel it, or add it there again."
        )
    if parent and parent.worktree_path:
        return f"It lands once {parent.mention}, of which it is a task, has no worktree on the branch."
    return ""


def record_landing(task: Work, changed_paths: list[str], actor: Actor) -> None:
    """Move the parent's head to the task's merge. `changed_paths` is from the parent's base."""
    parent = Work.objects.select_for_update().get(pk=str(task.parent_id))
    if parent.phase == Phase.TASKS:
        ledger.change(parent, "task_landed", actor, head_sha=task.merged_sha, changed_paths=changed_paths)
        decide(parent, Decision.Kind.DEPENDENCY, f"The task {task.mention} landed as {task.merged_sha[:12]}.", actor)
