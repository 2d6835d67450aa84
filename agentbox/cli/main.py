"""Assembles the commands, and turns our errors into a message and an exit status."""

import gc
import sys

import typer

from agentbox.cli import (
    harnesses,
    profiles,
    projects,
    releases,
    schedules,
    scripting,
    serving,
    templates,
    tokens,
    upkeep,
    work,
)
from agentbox.web.text import legible
from works.errors import AgentBoxError

app = typer.Typer(
    help="A control plane for coding agents, where work survives provider replacement.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (
    *(serving.up, serving.demo, serving.web, serving.worker, serving.login),
    *(upkeep.doctor, upkeep.notify, upkeep.backup, upkeep.restore),
    *(scripting.mcp, scripting.smoke),
):
    app.command()(command)
app.command("api")(scripting.call)
for name, group in {
    "work": work,
    "template": templates,
    "project": projects,
    "profile": profiles,
    "schedule": schedules,
    "release": releases,
    "harness": harnesses,
    "token": tokens,
}.items():
    app.add_typer(group.app, name=name)


def main() -> None:
    # With Python's default, collecting garbage takes a third of the start, and most of the exit.
    gc.set_threshold(30_000)
    try:
        app(prog_name="agentbox")
    except (AgentBoxError, OSError) as error:
        sys.exit(legible(str(error)))
    finally:
        gc.freeze()
