"""The demo: a sample repository and scripted agents, run like any other Work.

The agent's process imports this package too, so Django is imported only when it is needed.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from works.actor import Actor
    from works.models import Project, Work

PLANNER, EXECUTOR, FALLBACK, REVIEWER = PROFILES = (
    "scripted-planner",
    "scripted-executor",
    "scripted-fallback",
    "scripted-reviewer",
)


def is_scripted(profile_name: str) -> bool:
    return profile_name in PROFILES


def is_demo_project(project: "Project") -> bool:
    from agentbox.demo.repository import location

    return project.path == str(location())


def demo_action(actor: "Actor") -> Callable[[], "Work"]:
    """Prepares the sample repository, so call it before the transaction. The action starts a new demo Work."""
    from agentbox.demo.staging import prepare

    return prepare(actor)
