"""Assembles the commands, and turns our errors into a message and an exit status."""

import gc
import sys

import typer

from agentbox.cli import agents, serving, tokens, upkeep
from works.errors import AgentBoxError

app = typer.Typer(
    help="A control plane for coding agents, where work survives provider replacement.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (
    *(serving.up, serving.demo, serving.web, serving.worker, serving.login),
    *(upkeep.doctor, upkeep.notify, upkeep.backup, upkeep.restore),
):
    app.command()(command)
app.add_typer(tokens.app, name="token")
app.add_typer(agents.harness_app, name="harness")
app.add_typer(agents.profile_app, name="profile")


def main() -> None:
    # With Python's default, collecting garbage takes a third of the start, and most of the exit.
    gc.set_threshold(30_000)
    try:
        app(prog_name="agentbox")
    except (AgentBoxError, OSError) as error:
        sys.exit(str(error))
    finally:
        gc.freeze()
