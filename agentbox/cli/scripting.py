"""The `api`, `mcp` and `smoke` commands."""

import sys
from typing import Annotated
from urllib.parse import urlencode

import typer

from agentbox.cli.options import ProfileName, api, fields, pairs


def call(
    path: Annotated[str, typer.Argument(help="Below /api/v1/, such as works/?status=waiting.")],
    body: Annotated[list[str] | None, typer.Argument(metavar="[FIELD=VALUE...]", help="JSON is read as JSON.")] = None,
    method: Annotated[str | None, typer.Option("--method", "-X", help="By default GET, or with fields POST.")] = None,
) -> None:
    """Send any request to the API, and print the answer."""
    method = (method or ("POST" if body else "GET")).upper()
    path = path.lstrip("/").removeprefix("api/v1/")
    if method == "GET" and body:
        path += ("&" if "?" in path else "?") + urlencode(pairs("FIELD", body))
    response = api.request(method, path, None if method == "GET" else fields(body))
    if ignored := response.headers.get("Agentbox-Ignored-Parameters"):
        print(f"The route ignored these query parameters: {ignored}. /api/v1/docs/ lists its own.", file=sys.stderr)
    answer = response.content
    sys.stdout.buffer.write(answer if answer.endswith(b"\n") or not answer else answer + b"\n")


def mcp() -> None:
    """Serve MCP on standard input and output, so that an AI can split and follow work as a controller."""
    from agentbox.mcp.server import server

    server.run()


def smoke(first: ProfileName, second: ProfileName) -> None:
    """Try provider replacement with two of your Profiles. It uses their real models, and so their quota."""
    from agentbox.cli.agents.smoke import SmokeTest

    raise typer.Exit(0 if SmokeTest(api, first, second).run() else 1)
