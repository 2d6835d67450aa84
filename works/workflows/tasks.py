"""Validates and orders the tasks of a split, whether a Planner or a person wrote them."""

import re
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pathspec import GitIgnoreSpec

MAX_TASKS = 20


def problem_with(tasks: Sequence[Mapping[str, Any]], *, first: int = 0) -> str:
    """Why the tasks can't become Works, or "". The message counts them from `first`."""
    if not 0 < len(tasks) <= MAX_TASKS:
        return f"a split needs between 1 and {MAX_TASKS} tasks, and there are {len(tasks)}"
    for number, task in enumerate(tasks, first):
        if not task["objective"].strip():
            return f"task {number} has no objective"
        if unknown := [index for index in task.get("depends_on", ()) if not 0 <= index < len(tasks)]:
            known = f"the tasks are numbered from {first} to {len(tasks) - 1 + first}"
            return f"task {number} depends on task {unknown[0] + first}, but {known}"
        if bad := [pattern for pattern in task.get("allowed_paths", ()) if not _is_pattern(pattern)]:
            return f"task {number} allows {bad[0]}, which is no .gitignore pattern from the repository's root"
    try:
        in_order(tasks)
    except CycleError as error:
        cycle = " → ".join(str(index + first) for index in reversed(error.args[1]))
        return f"these tasks, counted from {first}, form a cycle in which each waits for the next: {cycle}"
    return ""


def in_order(tasks: Sequence[Mapping[str, Any]]) -> list[int]:
    """The tasks' indexes, each after those that it depends on."""
    return list(TopologicalSorter(dict(enumerate(task.get("depends_on", ()) for task in tasks))).static_order())


def _is_pattern(pattern: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return ".." not in pattern.split("/")
