"""The `agentbox portfolio` commands, which manage Portfolios."""

from typing import Annotated

import typer

from agentbox.cli.options import AsJson, Limit, api
from agentbox.cli.output import confirm, print_json, print_list, print_table, say
from agentbox.cli.work.status import find_work, status_text
from agentbox.client.api import Json, route
from agentbox.client.finding import find

app = typer.Typer(help="Named sets of Works, which may depend on each other.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="PORTFOLIO", help="Its name, or the start of its id.")]
Works = Annotated[list[str], typer.Argument(metavar="WORK...", help="The starts of their ids.")]


def _route(portfolio: str, *below: str) -> str:
    return route("portfolios", find(api, "portfolios", portfolio)["id"], *below)


def _ids(works: list[str] | None) -> list[str]:
    return [find_work(each)["id"] for each in works or ()]


def _print(portfolio: Json, as_json: bool) -> None:
    if as_json:
        return print_json(portfolio)
    say(f"{portfolio['id']}  {portfolio['status']}  {portfolio['name']}", bold=True)
    works = {work["id"]: work for work in api.each("works/", portfolio=portfolio["id"])}
    listed = [works[key] for key in portfolio["works"] if key in works]
    rows = [(work["id"], status_text(work), " ".join(work["depends_on"]), work["title"]) for work in listed]
    return print_table(rows, ("id", "status", "after", "title") if rows else ())


@app.command()
def create(name: str, works: Annotated[list[str] | None, typer.Argument()] = None, as_json: AsJson = False) -> None:
    """Create a Portfolio, with any Works."""
    _print(api.post("portfolios/", name=name, works=_ids(works)), as_json)


@app.command("list")
def list_portfolios(limit: Limit = 30, as_json: AsJson = False) -> None:
    """List Portfolios, newest first."""
    print_list("portfolios/", "id status name", as_json, limit=limit)


@app.command()
def show(portfolio: Name, as_json: AsJson = False) -> None:
    """Show a Portfolio's Works, each after those that it depends on."""
    _print(find(api, "portfolios", portfolio), as_json)


@app.command()
def add(portfolio: Name, works: Works, as_json: AsJson = False) -> None:
    """Add Works."""
    _print(api.post(_route(portfolio, "add"), works=_ids(works)), as_json)


@app.command()
def remove(portfolio: Name, works: Works, as_json: AsJson = False) -> None:
    """Take Works out. They go on, and keep their dependencies."""
    _print(api.post(_route(portfolio, "remove"), works=_ids(works)), as_json)


@app.command()
def rename(portfolio: Name, name: str, as_json: AsJson = False) -> None:
    """Rename a Portfolio."""
    _print(api.call("PATCH", _route(portfolio), {"name": name}), as_json)


@app.command()
def revert(portfolio: Name, as_json: AsJson = False) -> None:
    """For each merged Work, create a Work that reverts it. You still decide whether to merge these."""
    _print(api.post(_route(portfolio, "revert")), as_json)


@app.command()
def delete(portfolio: Name) -> None:
    """Delete the Portfolio. Its Works go on."""
    path = _route(portfolio)
    confirm("Delete this Portfolio?")
    api.call("DELETE", path)
    say("Deleted.")
