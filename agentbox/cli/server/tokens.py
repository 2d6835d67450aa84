"""The `agentbox token` commands, which manage API tokens."""

from typing import Annotated, Literal

import typer

from agentbox.cli.output import say
from agentbox.cli.startup import cli_actor, load

app = typer.Typer(help="Tokens for scripts.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Option(help="Shown as the actor in the ledger.")] = "script",
    scope: Annotated[
        Literal["owner", "controller", "viewer"],
        typer.Option(help="A controller cannot approve or configure. A viewer only reads."),
    ] = "owner",
) -> None:
    """Print a new token. It is shown only now."""
    load()
    from agentbox.auth.tokens import create_token
    from agentbox.inputs.consequences import of_sharing_a_name

    print(create_token(name=name[:100], scope=scope, actor=cli_actor()))
    for warning in of_sharing_a_name(name[:100]):
        say(warning, err=True)


@app.command("list")
def list_tokens() -> None:
    """List the active tokens."""
    load()
    from agentbox.auth.tokens import active_tokens

    for token in active_tokens():
        whose = f"  (of {token.person.username})" if token.person else ""
        say(f"{token.id}  {token.scope:<10}  {token.created_at:%Y-%m-%d}  {token.name}{whose}")


@app.command()
def revoke(token_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Revoke a token at once."""
    load()
    from agentbox.auth.tokens import revoke_token

    revoke_token(token_id=token_id, actor=cli_actor())
    print("Revoked.")
