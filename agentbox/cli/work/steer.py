"""The commands that steer a Work and answer it."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from agentbox.cli.options import AsJson, Attach, ProfileName, Timeout, Wait, WorkId, api, attached, fields, read_text
from agentbox.cli.output import confirm, print_json, print_result, say
from agentbox.cli.work.approvals import show_request
from agentbox.cli.work.status import conclude, find_work, steer, task_list
from agentbox.client.api import Json, route
from agentbox.client.finding import NotFound, find
from agentbox.client.waiting import Ending, await_job, has_ended
from works.errors import Invalid, WrongState

app = typer.Typer()

Version = Annotated[
    str | None, typer.Option("--if-version", help="Refuse if the Work has changed since it had this `version`.")
]
Why = Annotated[str | None, typer.Option(help="For the next agent.")]

_SIMPLE_COMMANDS = {
    "start": "Start a draft, or resume.",
    "stop": "Pause a Work, and keep everything.",
    "retry": "Try the current step again.",
    "cancel": "End a Work for good. Its branch and its records stay.",
    "accept-failures": "Accept the tests that already fail on its base, for the Project, until they pass again.",
    "accept-concerns": "Accept the concerns of a Work that was merged elsewhere, which block a release.",
    "send-back": "Have the Executor fix a failed merge, or the failing check that the Work waits on.",
}


def _declare(action: str, about: str) -> None:
    @app.command(action, help=about)
    def command(
        work: WorkId, version: Version = None, wait: Wait = False, timeout: Timeout = None, as_json: AsJson = False
    ) -> None:
        conclude(steer(work, action, version=version), as_json=as_json, wait=wait, timeout=timeout)


for _entry in _SIMPLE_COMMANDS.items():
    _declare(*_entry)


@app.command()
def replace(
    work: WorkId,
    role: Annotated[str, typer.Argument(help="planner, executor, reviewer, explorer, or a further review's name.")],
    profile: ProfileName,
    reason: Why = None,
    keep: Annotated[
        str | None, typer.Option(help="all (the default), files (no trail), or nothing (undo its last Attempt too).")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Hand a Role to another Profile, also in mid-turn."""
    replaced = steer(work, "replace", role=role, profile=profile, reason=reason, keep=keep)
    conclude(replaced, as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def rewind(
    work: WorkId,
    attempt: Annotated[str, typer.Argument(help="The number or the id of the first Attempt to undo.")],
    reason: Why = None,
    profile: Annotated[str | None, typer.Option(help="Takes over that Attempt's Role.")] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Go on from before an Attempt. What that drops can be restored."""
    rewound = steer(work, "rewind", attempt=attempt, reason=reason, profile=profile)
    conclude(rewound, as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def restore(
    work: WorkId,
    decision: Annotated[
        int | None, typer.Option(help="The number of a rewind's Decision. By default, the last.")
    ] = None,
    reason: Why = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Bring back what a rewind dropped, and go on from there."""
    conclude(steer(work, "restore", decision=decision, reason=reason), as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def ask(
    work: WorkId,
    text: Annotated[str, typer.Argument(help="- is standard input.")],
    profile: Annotated[str | None, typer.Option(help="The Profile that answers. By default, the Executor.")] = None,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Ask a question about a Work and print the answer. Nothing else changes."""
    asked = steer(work, "ask", text=read_text(Path(text)) if text == "-" else text, profile=profile)
    job = await_job(api, asked["job"], timeout)
    if as_json:
        print_json(job)
    elif job["status"] == "succeeded":
        say(job["result"]["answer"])
    else:
        pending = f"No answer yet. `agentbox work watch {asked['id']}` will show it."
        say(f"No answer. {job['reason'] or 'It was cancelled.'}" if has_ended(job) else pending, err=True)
    if job["status"] != "succeeded":
        raise typer.Exit(Ending.NEEDS_A_PERSON if has_ended(job) else Ending.TIMED_OUT)


@app.command()
def message(
    work: WorkId,
    text: Annotated[str, typer.Argument(help="- is standard input.")],
    attach: Attach = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Send an instruction or an answer. It reopens a completed Work."""
    sent = steer(work, "message", text=read_text(Path(text)) if text == "-" else text, attachments=attached(attach))
    conclude(sent, as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def limit(
    work: WorkId,
    cost_usd: float | None = None,
    tokens: int | None = None,
    agent_minutes: float | None = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the limits that you don't give.")] = False,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Set or raise what a Work's agents may spend in all. A Work that was out of budget goes on."""
    given = fields(None, cost_usd=cost_usd, tokens=tokens, agent_minutes=agent_minutes)
    if not given and not clear:
        raise Invalid("limits", "Give --cost-usd, --tokens or --agent-minutes, or --clear.")
    found = find_work(work)
    limited = steer(found["id"], "limits", limits=given if clear else found["limits"] | given)
    conclude(limited, as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def accept(
    work: WorkId,
    version: Version = None,
    answers: Annotated[str | None, typer.Option(help="Your answers to the Planner's questions.")] = None,
    tasks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A JSON list, in place of a split's `tasks`. - is standard input."),
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Accept what a Work waits for: its plan, that nothing had to change, or a capability gap."""
    found = find_work(work)
    if found["gaps"]:
        say(found["reason_detail"], err=True)
        confirm("Go on without that?")
    elif found["next_step"]["code"] == "accept_plan" and not version and sys.stdin.isatty():
        # The plan may have been redone since the user read it.
        state = api.get(route("works", found["id"], "state"))
        say("\n".join([state["plan"] or "", *(f"It asks: {each}" for each in state["open_questions"])]), err=True)
        say("" if tasks else task_list(found), err=True)
        confirm("Accept this plan?")
    edited = {"answers": answers, "tasks": _read_json(tasks) if tasks else None}
    action, body = ("accept-gap", {"capabilities": found["gaps"]}) if found["gaps"] else ("accept", edited)
    accepted = api.post(route("works", found["id"], action), version=version or found["version"], **body)
    conclude(accepted, as_json=as_json, wait=wait, timeout=timeout)


def _read_json(file: Path) -> object:
    try:
        return json.loads(read_text(file))
    except ValueError as error:
        raise Invalid("tasks", f"{file} is not valid JSON: {error}.") from error


@app.command()
def recheck(
    work: WorkId,
    check: Annotated[str | None, typer.Argument(help="By default, all.")] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Run a check again. The Work continues according to the result."""
    conclude(steer(work, "recheck", check=check), as_json=as_json, wait=wait, timeout=timeout)


@app.command()
def waive(
    work: WorkId,
    check: Annotated[str | None, typer.Argument()] = None,
    review: Annotated[bool, typer.Option("--review", help="Waive the review of its head instead.")] = False,
    reason: str | None = None,
    version: Version = None,
    wait: Wait = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Waive a check or the review. The waiver shows in the Work's provenance."""
    waived = steer(work, "waive", check=check, review=review, reason=reason, version=version)
    conclude(waived, as_json=as_json, wait=wait, timeout=timeout)


def _pending_request(typed: str) -> Json:
    if not api.get("works/", id=typed or "-", limit=1)["results"]:
        try:
            return find(api, "approvals", typed)
        except NotFound as error:
            raise NotFound(f"No Work and no single request has an id that starts with “{typed}”.") from error
    pending = list(api.each("approvals/", work=find_work(typed)["id"], status="pending"))
    if not pending:
        raise WrongState("This Work has no open request. For a plan, use `agentbox work accept`.")
    if pending[1:]:
        listed = (f"  {each['id']}  {each['title']}" for each in reversed(pending))
        raise WrongState("\n".join(["It has several requests. Use one of these ids:", *listed]))
    return pending[0]


@app.command()
def approve(
    request: Annotated[str, typer.Argument(metavar="ID", help="The request, or a Work with one request.")],
    deny: Annotated[bool, typer.Option("--deny", help="Deny it instead.")] = False,
    always: Annotated[bool, typer.Option("--always", help="Allow the same in this Project from now on.")] = False,
    note: Annotated[str | None, typer.Option(help="For the agent.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer an agent's request to use a tool."""
    pending = _pending_request(request)
    show_request(pending)
    if not deny and not pending["id"].startswith(request):
        # Given a Work's id, the pending request may no longer be the one that the user saw.
        confirm("Allow it?")
    path = route("approvals", pending["id"], "answer")
    answered = api.post(path, decision="deny" if deny else "allow", remember=always, note=note)
    print_result(answered, f"{answered['status'].capitalize()}.", as_json, err=True)
