"""Adds the demo's Project and Profiles, and starts its Work."""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction

from agentbox.bootstrap import positive_number
from agentbox.demo import repository, sample
from agentbox.demo.profiles import EXECUTOR, FALLBACK, PLANNER, PROFILES, REVIEWER
from runs.actions import create_work
from works import home
from works.actor import Actor
from works.config.profiles import add_profile, change_profile
from works.config.projects import add_project, change_project
from works.errors import EnvironmentFault, WrongState
from works.git.discovery import Checkout, discover
from works.models import Profile, Project, Work
from works.vocabulary import ApprovalPolicy, Role

AGENT_MODULE = "agentbox.demo.agent"
# Only the folder is resolved: the link in it is what makes Python use its virtual environment.
PYTHON = Path(sys.executable).parent.resolve() / Path(sys.executable).name
# The demo's agents must be able to read these folders, even under /tmp, which the sandbox hides.
INSTALLATION = sorted({os.path.realpath(path) for path in (sys.prefix, sys.base_prefix, Path(__file__).parents[1])})


def demo_action(actor: Actor) -> Callable[[], Work]:
    """Prepares the sample repository, so call it before the transaction. The action starts a new demo Work."""
    actor.require_owner("start the demo")
    speed = positive_number("AGENTBOX_DEMO_SPEED", 1)
    for path in INSTALLATION:
        if Path(path).is_relative_to(home.root()):
            raise EnvironmentFault(
                f"The demo's agents need {path}, but agents must not see the home {home.root()}. "
                "Set AGENTBOX_HOME to a folder that does not hold Agent-Box's installation."
            )
    branch = repository.untouched_branch()
    checkout = discover(str(repository.location()), repository.FIRST_BRANCH)
    return partial(_start, checkout=checkout, branch=branch, speed=speed, actor=actor)


@transaction.atomic
def _start(*, checkout: Checkout, branch: str, speed: int, actor: Actor) -> Work:
    for name in PROFILES:
        _ensure_profile(name, branch, speed, actor)
    return create_work(
        project=_ensure_project(checkout, actor),
        objective=sample.OBJECTIVE,
        criteria=list(sample.CRITERIA),
        target_branch=branch,
        bindings={Role.PLANNER.value: PLANNER, Role.EXECUTOR.value: EXECUTOR, Role.REVIEWER.value: REVIEWER},
        fallbacks={Role.EXECUTOR.value: [FALLBACK]},
        approval_policy=ApprovalPolicy.EDITS.value,
        actor=actor,
    )


def _ensure_profile(name: str, branch: str, speed: int, actor: Actor) -> None:
    """Create or update a demo Profile. It is updated on each run, since the installation may have moved."""
    command = [str(PYTHON), "-P", "-m", AGENT_MODULE, f"--speed={speed}"]
    settings = {
        "command": [*command, "--run-out-of-quota"] if name == EXECUTOR else command,
        "read_paths": INSTALLATION,
        # An account for each run, or an earlier run's cooldown would skip this Executor.
        "account": f"{name}:{branch}" if name == EXECUTOR else "",
    }
    profile = Profile.objects.filter(name=name).first()
    if profile is None:
        add_profile(name=name, harness="custom", for_demo=True, actor=actor, **settings)
    elif profile.for_demo:
        change_profile(profile=profile, actor=actor, **settings)
    else:
        raise WrongState(f"The demo needs the name {name}, which one of your Profiles has. Remove that Profile first.")


def _ensure_project(checkout: Checkout, actor: Actor) -> Project:
    tools = [str(PYTHON.parent), os.path.dirname(shutil.which("git") or "/usr/bin/git"), "/usr/bin", "/bin"]
    settings: dict[str, Any] = {
        "checks": [{"name": "tests", "command": f"{PYTHON.name} -m unittest"}],
        "env": {"PATH": os.pathsep.join(dict.fromkeys(tools)), "PYTHONDONTWRITEBYTECODE": "1"},
        "read_paths": INSTALLATION,
    }
    project = Project.objects.filter(path=str(checkout.root), removed_at=None).first()
    if project:
        return change_project(project=project, actor=actor, **settings)
    return add_project(checkout=checkout, name="Demo", max_agents=4, actor=actor, **settings)
