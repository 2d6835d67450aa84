"""Assembles the commands, and turns our errors into a message and an exit status."""

import gc
import sys
from importlib import import_module

import typer

from agentbox.text import legible
from works.errors import AgentBoxError

# Each command's module and function. A command group has no function.
_COMMANDS: dict[str, tuple[str, str | None]] = {
    **{name: ("server.serve", name) for name in ("up", "demo", "web", "worker")},
    "login": ("server.people", "login"),
    **{name: ("server.maintenance", name) for name in ("doctor", "notify", "backup", "restore")},
    "move-to-postgresql": ("server.maintenance", "move_to_postgresql"),
    **{name: ("scripting", name) for name in ("mcp", "smoke")},
    "api": ("scripting", "call"),
    "summary": ("summary", "summary"),
    "work": ("work", None),
    "comparison": ("comparisons", None),
    "portfolio": ("portfolios", None),
    "template": ("templates", None),
    "project": ("projects", None),
    "profile": ("agents.profiles", None),
    "account": ("agents.accounts", None),
    "schedule": ("schedules", None),
    "release": ("releases", None),
    "harness": ("agents.harnesses", None),
    "person": ("server.people", None),
    "token": ("server.tokens", None),
}


def application(wanted: str = "") -> typer.Typer:
    """Build the CLI, with only the `wanted` command if it exists: importing all takes longer than running most."""
    app = typer.Typer(
        help="A control plane for coding agents, where work survives provider replacement.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    # Without a callback, a single command would take the place of the whole program.
    app.callback()(lambda: None)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        module_name, function = _COMMANDS[name]
        module = import_module(f"agentbox.cli.{module_name}")
        if function:
            app.command(name)(getattr(module, function))
        else:
            app.add_typer(module.app, name=name)
    return app


def main() -> None:
    # With Python's default, collecting garbage takes a third of the start, and most of the exit.
    gc.set_threshold(30_000)
    try:
        application("".join(sys.argv[1:2]))(prog_name="agentbox")
    except (AgentBoxError, OSError) as error:
        sys.exit(legible(str(error)))
    except Exception as error:
        # Imported here, because it loads Django.
        from works.system.database_errors import outage_message

        if outage := outage_message(error):
            sys.exit(outage)
        raise
    finally:
        gc.freeze()
