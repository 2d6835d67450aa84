"""The `agentbox project` commands, which manage Projects."""

from pathlib import Path
from typing import Annotated

import typer

from agentbox.cli.options import AsJson, Changes, InProject, ProjectName, Settings, api, complete_profile, fields, pairs
from agentbox.cli.output import finish_job, print_conditions, print_json, print_list, print_record, say
from agentbox.cli.work.create import ROLES
from agentbox.client.api import route
from agentbox.client.finding import find_project

app = typer.Typer(help="The repositories that Works run in.", no_args_is_help=True)


def _route(project: str | None, *below: str) -> str:
    return route("projects", find_project(api, project)["id"], *below)


@app.command()
def add(
    path: Annotated[Path, typer.Argument(help="By default, this folder.", show_default=False)] = Path(),
    name: str | None = None,
    check: Annotated[list[str] | None, typer.Option(metavar="NAME=COMMAND", help="A Work must pass it.")] = None,
    setup: Annotated[str | None, typer.Option(metavar="COMMAND", help="Runs in each new worktree.")] = None,
    suggested: Annotated[
        bool, typer.Option("--suggested", help="Take the setup and checks that its files suggest.")
    ] = False,
    agent: Annotated[
        str | None, typer.Option(metavar="PROFILE", help="The default for every Role.", autocompletion=complete_profile)
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Add a repository."""
    folder = str(path.absolute())
    guess = api.get("projects/suggest/", path=folder, target_branch=fields(settings).get("target_branch"))
    checks = [{"name": each, "command": command} for each, command in pairs("--check", check).items()]
    body = fields(
        settings,
        path=folder,
        name=name,
        checks=checks or (guess["checks"] if suggested else None),
        setup_command=guess["setup_command"] if suggested and setup is None else setup,
        bindings=dict.fromkeys(ROLES, agent) if agent else None,
    )
    project = api.call("POST", "projects/", body)
    print_record(project, as_json, only="id name path target_branch setup_command checks")
    if (project["checks"] or project["setup_command"]) and body.get("try_checks", True):
        say("Its setup and checks are being tried. `agentbox project try` shows how that goes.", err=True)
    if guess["checks"] and not project["checks"]:
        commands = ", ".join(each["name"] for each in guess["checks"])
        say(
            f"It has no checks, so only a review verifies its Works. Its files suggest: {commands}",
            err=True,
        )


@app.command("list")
def list_projects(as_json: AsJson = False) -> None:
    """List the Projects."""
    print_list("projects/", "id name target_branch path", as_json)


@app.command()
def show(project: ProjectName = None, as_json: AsJson = False) -> None:
    """Show a Project's settings."""
    print_record(find_project(api, project), as_json)


@app.command("set")
def change(changes: Changes, project: InProject = None, as_json: AsJson = False) -> None:
    """Change a Project's settings."""
    print_record(api.call("PATCH", _route(project), fields(changes)), as_json)


@app.command()
def health(project: ProjectName = None, as_json: AsJson = False) -> None:
    """Say whether the Project can run and merge Works. Exits with 1 if not."""
    found = api.get(_route(project, "health"))
    if as_json:
        print_json(found)
    else:
        print_conditions(found["conditions"])
    raise typer.Exit(0 if found["ok"] else 1)


@app.command("try")
def try_checks(project: ProjectName = None, as_json: AsJson = False) -> None:
    """Try a Project's setup and checks on its target branch. Exits with 1 if any fails."""
    finish_job(api.post(_route(project, "try"))["job"], as_json)
    say("All have passed.", err=True)


@app.command()
def run(check: str, project: InProject = None, as_json: AsJson = False) -> None:
    """Run one of a Project's checks on its target branch, and print the output. Exits with 1 if it fails."""
    finish_job(api.post(_route(project, "run"), check=check)["job"], as_json)


@app.command()
def remove(project: Annotated[str, typer.Argument(help="Its name, or the start of its id.")]) -> None:
    """Remove a Project. Its repository and its records stay."""
    api.call("DELETE", _route(project or "-"))
    say("Removed.")
