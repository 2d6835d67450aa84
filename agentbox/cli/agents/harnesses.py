"""The `agentbox harness` commands, which list, add and install agent programs."""

from typing import TYPE_CHECKING, Annotated

import typer

from agentbox.cli.output import say
from agentbox.cli.startup import cli_actor, load
from works.errors import Invalid

if TYPE_CHECKING:
    from runs.harnesses.installing.packages import Package

app = typer.Typer(help="The agents that Agent-Box can install, and sandbox-runtime.", no_args_is_help=True)


def _installable() -> dict[str, tuple[str, "Package"]]:
    """The label and the package, by name."""
    load(migrate=False)
    from runs.harnesses import HARNESSES
    from runs.sandbox import runtime

    agents = {name: (harness.label, harness.package) for name, harness in HARNESSES.items() if harness.package}
    return agents | {runtime.NAME: (runtime.NAME, runtime.PACKAGE)}


@app.command()
def install(name: str) -> None:
    """Install the pinned version of an agent, or of sandbox-runtime."""
    known = _installable()
    from works import home

    if name not in known:
        raise Invalid("name", f"There is no harness {name} to install. Choose from {', '.join(known)}.")
    label, package = known[name]
    package.install(home.harnesses(), lambda line: print(line, flush=True))
    print(f"{label} {package.version} is installed in {package.folder(home.harnesses())}")


@app.command("list")
def list_harnesses(
    registry: Annotated[bool, typer.Option("--registry", help="Show the registry's other agents instead.")] = False,
) -> None:
    """Show the pinned versions, which are installed, and how far each is tested."""
    known = _installable()
    from runs.harnesses import HARNESSES
    from works import home

    if registry:
        _print_registry()
        return
    for name, (_, package) in known.items():
        state = "installed" if package.is_installed(home.harnesses()) else "not installed"
        tested = HARNESSES[name].tested if name in HARNESSES else ""
        print(f"{name:<16} {package.version:<9} {state:<14} {tested}".rstrip())
    for problem in HARNESSES.problems.values():
        say(problem, err=True)


def _print_registry() -> None:
    from runs.harnesses.acp_registry.catalogue import catalogue

    found = catalogue()
    for each in found.agents:
        if each.source == "registry":
            say(f"{each.name:<16} {each.version:<9} {each.tested}  {each.problem or each.origin}")
    say(found.summary if found.fetched_at else "Fetch the registry first, with `agentbox harness fetch`.", err=True)


@app.command()
def fetch() -> None:
    """Fetch the ACP registry, and show its other agents."""
    load()
    from runs.actions.agents.catalogue import fetch_registry

    store = fetch_registry(actor=cli_actor())
    store()
    _print_registry()


@app.command()
def add(name: str) -> None:
    """Add an agent of the registry: a third party's program, which Agent-Box has not tested."""
    load()
    from runs.actions.agents.catalogue import UNTESTED_WARNING, add_from_registry
    from works import home

    add_from_registry(name=name, actor=cli_actor())
    say(f"Added {home.agent_files() / name}.toml. {UNTESTED_WARNING}")
    say(f"Next, run `agentbox harness install {name}` and `agentbox profile add {name}`.")
