"""agentbox harness."""

import typer

from agentbox.cli.startup import load
from works.errors import Invalid

app = typer.Typer(help="The agents that Agent-Box can install.", no_args_is_help=True)


@app.command()
def install(name: str) -> None:
    """Install the tested version of claude, codex, hermes, opencode or gemini."""
    load(migrate=False)
    from runs.harnesses import HARNESSES
    from works import home

    packages = {harness.name: harness.package for harness in HARNESSES.values() if harness.package}
    if name not in packages:
        raise Invalid("name", f"There is no harness {name} to install. Choose from {', '.join(packages)}.")
    packages[name].install(home.harnesses(), lambda line: print(line, flush=True))
    print(f"{HARNESSES[name].label} {packages[name].version} is installed in {packages[name].folder(home.harnesses())}")


@app.command("list")
def list_harnesses() -> None:
    """Show the tested versions, and which are installed."""
    load(migrate=False)
    from runs.harnesses import HARNESSES
    from works import home

    for harness in HARNESSES.values():
        if package := harness.package:
            state = "installed" if package.is_installed(home.harnesses()) else "not installed"
            print(f"{harness.name:<10}{package.version:<10}{state}")
