"""The `agentbox profile` commands, which manage Profiles."""

from typing import Annotated

import typer

from agentbox.cli.agents.signing_in import PersonAtTerminal, choose
from agentbox.cli.options import AsJson, Changes, ProfileName, Settings, api, fields
from agentbox.cli.output import finish_job, print_list, print_record, print_result, say
from agentbox.cli.startup import cli_actor, load
from agentbox.client.api import route

app = typer.Typer(help="Ways to run an agent.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    command: Annotated[list[str] | None, typer.Argument(metavar="[-- COMMAND...]", help="Starts the agent.")] = None,
    harness: Annotated[
        str | None,
        typer.Option(help="One of `agentbox harness list`, custom or command. By default, its name."),
    ] = None,
    model: str | None = None,
    key_env: Annotated[str | None, typer.Option(metavar="VARIABLE", help="The name of its key's variable.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The endpoint of a non-default provider.")] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Add a Profile."""
    harness = harness or ("custom" if command else name)
    given = {"command": command, "model": model, "api_key_env": key_env, "base_url": base_url}
    print_record(api.call("POST", "profiles/", fields(settings, name=name, harness=harness, **given)), as_json)


@app.command("add-local")
def add_local(
    server: Annotated[str, typer.Argument(help="Its address, such as localhost:11434.")],
    model: Annotated[str | None, typer.Argument(help="Needed if the server has several models.")] = None,
    name: Annotated[str | None, typer.Option(help="By default, the model's.")] = None,
    key_env: Annotated[str | None, typer.Option(metavar="VARIABLE", help="The name of its key's variable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a Profile for a model of Ollama, llama.cpp or another OpenAI-compatible server."""
    print_record(api.post("local-models/", base_url=server, model=model, name=name, api_key_env=key_env), as_json)


@app.command("list")
def list_profiles(as_json: AsJson = False) -> None:
    """List the Profiles."""
    print_list("profiles/", "name harness model account", as_json)


@app.command()
def show(name: ProfileName, as_json: AsJson = False) -> None:
    """Show a Profile's settings."""
    print_record(api.get(route("profiles", name)), as_json)


@app.command("set")
def change(name: ProfileName, changes: Changes, as_json: AsJson = False) -> None:
    """Change a Profile's settings."""
    print_record(api.call("PATCH", route("profiles", name), fields(changes)), as_json)


@app.command("import")
def import_setup(
    name: ProfileName,
    source: Annotated[str | None, typer.Option("--from", help="Import from another agent's installation.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add the instructions, skills and MCP servers of your own installation."""
    answer = api.post(route("profiles", name, "import"), source=source)
    print_result(answer, "\n".join(answer["notes"]), as_json)


@app.command()
def probe(name: ProfileName, as_json: AsJson = False) -> None:
    """Test the agent by opening a session. It sends no prompt. Exits with 1 if it fails."""
    job = finish_job(api.post(route("profiles", name, "probe"))["job"], as_json)
    say(job["result"]["detail"], err=as_json)


@app.command()
def remove(name: ProfileName) -> None:
    """Remove a Profile that nothing uses."""
    api.call("DELETE", route("profiles", name))
    say("Removed.")


@app.command()
def login(
    name: ProfileName,
    method: Annotated[str, typer.Option(help="token, device or browser, if the agent supports it.")] = "",
) -> None:
    """Run the agent's own sign-in for a Profile's account."""
    load()
    from runs.actions.agents.signing_in import note_signed_in
    from runs.agents.sign_ins.ways import method_of, methods_of
    from runs.agents.signing_in import sign_in
    from works.config.profiles import require_profiles
    from works.models import Profile

    require_profiles("name", [name])
    profile = Profile.objects.get(name=name)
    method_of(profile, method)
    sign_in(profile, method_of(profile, method or choose(methods_of(profile))), PersonAtTerminal())
    retried = note_signed_in(profile=profile, actor=cli_actor())
    print(f"{name} is signed in.", *(f"{work.id} goes on." for work in retried))
