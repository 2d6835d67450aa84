"""The `agentbox comparison` commands, which show several agents' results and choose one."""

from typing import Annotated

import typer

from agentbox.cli.options import AsJson, Limit, OfProject, Timeout, Wait, WorkId, api
from agentbox.cli.output import confirm, print_json, print_list, print_result, print_table, say
from agentbox.client.api import Json, route
from agentbox.client.finding import find, find_project
from agentbox.client.waiting import Ending, has_settled, until
from works.errors import WrongState

app = typer.Typer(
    help="Several agents on one task. `work create --agent A --agent B` starts one.", no_args_is_help=True
)


def conclude_comparison(
    comparison: Json, *, as_json: bool, wait: bool, timeout: float | None, with_table: bool = False
) -> None:
    """Print a Comparison after a command. With `wait`, first wait until it is ready, then exit accordingly."""
    if wait:
        comparison = until(api, route("comparisons", comparison["id"]), has_settled, timeout)
    if as_json:
        print_json(comparison)
    elif wait or with_table:
        _describe(comparison)
    else:
        say(f"Follow it with `agentbox comparison show {comparison['id']} --wait`.", err=True)
    if wait:
        is_open = not has_settled(comparison)
        has_result = any(each["has_result"] for each in comparison["candidates"])
        raise typer.Exit(Ending.TIMED_OUT if is_open else Ending.DONE if has_result else Ending.NEEDS_A_PERSON)


def _describe(comparison: Json) -> None:
    candidates = comparison["candidates"]
    say(f"{comparison['id']}  {comparison['status']}  {comparison['title']}\n", bold=True)
    print_table(map(_row, candidates), ("rank", "work", "agent", "standing", "lines", "seconds", "tokens", "cost"))
    for each in candidates:
        say("\n  ".join([f"\n{each['rank']}. {each['name']}", *each["reasons"]]))
    if (judgement := comparison["judgement"]) and judgement["summary"]:
        names = {each["work"]: each["name"] for each in candidates}
        letters = ", ".join(f"{letter} is {names[work]}" for letter, work in judgement["letters"].items())
        say(f"\nThe judge ({letters}): {judgement['summary']}")
    chosen = comparison["chosen"]
    following = f"Chosen: {chosen}" if chosen else f"Next: agentbox comparison choose {candidates[0]['work']}"
    say(f"\n{api.address}/comparisons/{comparison['id']}/\n{following}", dim=True)


def _row(each: Json) -> tuple[object, ...]:
    lines = "+{} -{}".format(*each["lines"]) if each["lines"] else ""
    cost = " + ".join(f"{amount:.2f} {currency}" for currency, amount in each["costs"].items())
    tokens = "unknown" if each["tokens"] is None else each["tokens"]
    return (
        each["rank"],
        each["work"],
        each["name"],
        each["standing"],
        lines,
        round(each["active_s"]),
        tokens,
        cost or "unknown",
    )


@app.command("list")
def list_comparisons(project: OfProject = None, limit: Limit = 30, as_json: AsJson = False) -> None:
    """List Comparisons, newest first."""
    print_list(
        "comparisons/", "id status title", as_json, limit=limit, project=project and find_project(api, project)["id"]
    )


@app.command()
def show(
    comparison: Annotated[str, typer.Argument(help="The start of its id.")],
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Show the candidates, best first, with the reasons."""
    conclude_comparison(
        find(api, "comparisons", comparison), as_json=as_json, wait=wait, timeout=timeout, with_table=True
    )


@app.command()
def choose(work: WorkId, as_json: AsJson = False) -> None:
    """Choose a candidate. The others end, and their branches stay."""
    found = find(api, "works", work)
    if not found["comparison"]:
        raise WrongState("This Work is not a candidate of a Comparison.")
    confirm(f"Choose {found['id']}, and end the other candidates?")
    decided = api.post(route("comparisons", found["comparison"], "choose"), work=found["id"])
    print_result(decided, f"Chosen. `agentbox work show {found['id']}` says what is next.", as_json)
