"""The commands that set a Work's task: create, compare, amend and refresh."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from agentbox.cli.comparisons import conclude_comparison
from agentbox.cli.options import (
    AsJson,
    Attach,
    InProject,
    Settings,
    Timeout,
    Wait,
    WorkId,
    api,
    attached,
    complete_profile,
    fields,
    pairs,
    read_text,
)
from agentbox.cli.output import say
from agentbox.cli.work.status import conclude, find_work, steer
from agentbox.cli.work.watch import follow
from agentbox.client.api import Json, route
from agentbox.client.finding import find_project
from works.errors import Invalid

app = typer.Typer()

ROLES = ("planner", "executor", "reviewer", "explorer")

Objective = Annotated[str | None, typer.Argument(help="What should be true when it is done.", show_default=False)]
TaskFile = Annotated[
    Path | None,
    typer.Option("--file", "-f", help="Markdown, whose checklist gives the criteria. - is standard input."),
]
Criteria = Annotated[list[str] | None, typer.Option("--criterion", "-c", help="What the Reviewer judges by.")]
Agent = Annotated[str | None, typer.Option(metavar="PROFILE", autocompletion=complete_profile)]
Judge = Annotated[str | None, typer.Option(metavar="PROFILE", help="Recommends one of several candidates.")]


def task_of(objective: str | None, file: Path | None, criteria: list[str] | None) -> Json:
    from works.planning.markdown import parse_task

    if objective is not None and file:
        raise Invalid("file", "Give the objective either as an argument or in a file.")
    if objective == "-":
        file = Path("-")
    elif objective is not None and not objective.strip():
        raise Invalid("objective", "Say what is to be done.")
    task = parse_task(read_text(file) if file else "")
    if file and not task.objective:
        raise Invalid("file", f"{'The input' if file == Path('-') else file} does not say what is to be done.")
    return fields(None, objective=task.objective or objective, criteria=[*task.criteria, *(criteria or [])])


@app.command()
def create(
    objective: Objective = None,
    file: TaskFile = None,
    criteria: Criteria = None,
    issue: Annotated[str | None, typer.Option(help="Import a GitHub issue, by its number or address.")] = None,
    attach: Attach = None,
    template: Annotated[str | None, typer.Option(help="Start from the fields of a saved template.")] = None,
    project: InProject = None,
    workflow: Annotated[
        str | None, typer.Option(help="plan_execute_review, quick, split, explore or direct_edit.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PROFILE",
            help="For every Role. Give several to compare them as Executors; the first takes the other Roles.",
            autocompletion=complete_profile,
        ),
    ] = None,
    judge: Judge = None,
    planner: Agent = None,
    executor: Agent = None,
    reviewer: Agent = None,
    review: Annotated[
        list[str] | None, typer.Option(metavar="NAME=PROFILE", help="A further review that must approve too.")
    ] = None,
    fallback: Annotated[list[str] | None, typer.Option(metavar="PROFILE", help="Takes over if an agent fails.")] = None,
    after: Annotated[list[str] | None, typer.Option(metavar="WORK", help="Start once that Work is merged.")] = None,
    fixes: Annotated[list[str] | None, typer.Option(metavar="CHECK", help="A failing check that it must fix.")] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Don't start it yet.")] = False,
    settings: Settings = None,
    request_id: Annotated[str, typer.Option(help="The same id never makes a second Work.")] = "",
    watch: Annotated[bool, typer.Option("--watch", help="Then follow it, like `work watch`.")] = False,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Create a Work, with its Project's defaults, and print its id, or with several agents the Comparison's id."""
    if objective is None and not (file or issue or template):
        if sys.stdin.isatty():
            raise Invalid("objective", "Say what is to be done: as an argument, with --file, or on standard input.")
        file = Path("-")
    first, *others = agent or [""]
    if others and executor:
        raise Invalid("executor", "With several --agent, those are the Executors. Leave out --executor.")
    if judge and not others:
        raise Invalid("judge", "A judge needs several candidates. Give --agent at least twice.")
    chosen = dict(zip(ROLES, (planner, executor, reviewer, None), strict=True))
    body = fields(
        settings,
        **task_of(objective, file, criteria),
        issue=issue,
        attachments=attached(attach),
        template=template,
        fixes=fixes,
        project=find_project(api, project)["id"],
        workflow=workflow,
        bindings={role: name for role in ROLES if (name := chosen[role] or first)},
        reviews=[{"name": name, "profile": profile} for name, profile in pairs("--review", review).items()],
        fallbacks=dict.fromkeys(ROLES, fallback) if fallback else None,
        depends_on=[find_work(each)["id"] for each in after or ()],
        start=not draft,
    )
    if others:
        comparison = api.call("POST", "comparisons/", body | {"executors": agent, "judge": judge}, key=request_id)
        if not as_json:
            say(comparison["id"])
        return conclude_comparison(comparison, as_json=as_json, wait=wait or watch, timeout=timeout)
    work = api.call("POST", "works/", body, key=request_id)
    if not as_json:
        say(work["id"])
    if watch:
        follow(work["id"], as_json=as_json, timeout=timeout)
    return conclude(work, as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def compare(
    work: WorkId,
    agent: Annotated[list[str], typer.Option(metavar="PROFILE", autocompletion=complete_profile)],
    judge: Judge = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Also try a Work's task with other Executors, and print the Comparison's id."""
    comparison = api.get(route("comparisons", steer(work, "compare", executors=agent, judge=judge)["comparison"]))
    if not as_json:
        say(comparison["id"])
    conclude_comparison(comparison, as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def amend(
    work: WorkId,
    objective: Objective = None,
    file: TaskFile = None,
    criteria: Criteria = None,
    reason: Annotated[str | None, typer.Option(help="For its agents.")] = None,
    as_json: AsJson = False,
) -> None:
    """Replace the objective, or all criteria."""
    if not (task := task_of(objective, file, criteria)):
        raise Invalid("objective", "Give a new objective, criteria, or a file with both.")
    conclude(steer(work, "amend", reason=reason, **task), as_json=as_json)


@app.command()
def refresh(work: WorkId, as_json: AsJson = False) -> None:
    """Read a Work's GitHub issue again, and amend the Work if the issue has changed."""
    conclude(steer(work, "refresh"), as_json=as_json)
