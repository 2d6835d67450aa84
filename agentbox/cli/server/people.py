"""The `agentbox person` commands, and `agentbox login`, which print one-time sign-in links."""

from typing import Annotated, Literal

import typer

from agentbox.bootstrap import last_address
from agentbox.cli.output import print_json, print_table, say
from agentbox.cli.startup import cli_actor, load
from works.errors import EnvironmentFault

app = typer.Typer(help="The people who can sign in.", no_args_is_help=True)

Public = Annotated[bool, typer.Option("--public", help="Make the link with AGENTBOX_PUBLIC_URL.")]
Role = Annotated[
    Literal["owner", "viewer"] | None,
    typer.Option(help="A viewer reads everything and changes nothing. By default, a new person is an owner."),
]


def login(
    public: Public = False,
    name: Annotated[str | None, typer.Option(help="The person to sign in, if not you. A new name is invited.")] = None,
    scope: Role = None,
) -> None:
    """Print a new one-time sign-in link."""
    load()
    from agentbox.auth.people import create_sign_in_path
    from works.actor import FIRST_OWNER

    if name in (None, FIRST_OWNER) and scope != "viewer":
        print(_address(public) + create_sign_in_path())
    else:
        invite("viewer" if name is None else name, scope, public)


@app.command()
def invite(name: Annotated[str, typer.Argument(metavar="NAME")], scope: Role = None, public: Public = False) -> None:
    """Print a one-time link for a new person, or a new link for a known one."""
    load()
    from agentbox.auth import people
    from agentbox.auth.roles import role_of

    address = _address(public)
    person, path = people.invite(name=name, role=scope, actor=cli_actor())
    print(address + path)
    say(f"This signs in {person.username}, with the role {role_of(person)}. It works once, within a day.", err=True)


@app.command("list")
def list_people(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List everyone who has access or is invited."""
    load()
    from agentbox.auth.people import people, standing_of
    from agentbox.auth.roles import role_of
    from agentbox.auth.tokens import owner

    owner()
    rows = [{"name": each.username, "role": role_of(each), "status": standing_of(each).lower()} for each in people()]
    print_json(rows) if as_json else print_table((row.values() for row in rows), rows[0])


@app.command()
def remove(name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """End a person's sessions, tokens and streams at once, or withdraw their invitation."""
    load()
    from agentbox.auth.people import remove_person

    remove_person(name=name, actor=cli_actor())
    print("Removed.")


def _address(public: bool) -> str:
    from django.conf import settings

    if public and not settings.AGENTBOX_PUBLIC_URL:
        raise EnvironmentFault("Set AGENTBOX_PUBLIC_URL to the address at which browsers reach Agent-Box.")
    return str(settings.AGENTBOX_PUBLIC_URL if public else last_address())
