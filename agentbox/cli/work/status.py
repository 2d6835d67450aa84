"""Prints a Work's standing and the command to type next, and sets the exit status from its outcome."""

from typing import Any

import typer

from agentbox.cli.options import api
from agentbox.cli.output import colour_of, print_json, say
from agentbox.client.api import Json, route
from agentbox.client.finding import find
from agentbox.client.waiting import Ending, ending_of, readings

# What follows `agentbox work` for each code of `next_step` that has a command.
_COMMANDS = {
    "start": "start {}",
    "resume": "start {}",
    "retry": "retry {}",
    "lift_budget": "retry {}",
    "approve": "watch {}",
    "answer": "message {} ANSWER",
    "accept_plan": "accept {} --if-version {version}",
    "accept_no_changes": "accept {}",
    "merge": "merge {}",
    "retry_merge": "merge {}",
    "send_back": "send-back {}",
    "open_pull_request": "pr {}",
    "update_pull_request": "pr {}",
}
# The steps that leave a choice, with what each command does.
_CHOICES = {
    "accept_gap": {"retry {}": "Once you have fixed it", "accept {}": "Go on without it"},
    "resolve_check": {"send-back {}": "Have the Executor fix it", "waive {} CHECK": "Go on without the check"},
}


def find_work(typed: str) -> Json:
    return find(api, "works", typed)


def steer(typed: str, action: str, /, **body: Any) -> Json:
    return api.post(route("works", find_work(typed)["id"], action), **body)


def status_text(work: Json) -> str:
    code, text = work["standing"]["code"], work["standing"]["text"]
    return str(code) if text.lower() == code else f"{code} ({text})"


def task_list(work: Json) -> str:
    """The tasks that a split's Planner proposes, numbered as `depends_on` counts them."""
    lines = []
    for index, task in enumerate(work["tasks"]):
        lines += [f"{index}. {task['objective']}", *(f"   - {criterion}" for criterion in task["criteria"])]
        listed = {"Only": task["allowed_paths"], "After": task["depends_on"]}
        lines += [f"   {name}: {', '.join(map(str, each))}" for name, each in listed.items() if each]
    return "\n".join(lines)


def describe(work: Json, *, err: bool = True) -> None:
    standing, step = status_text(work), work["next_step"]
    say(f"{work['id']}  {standing}", err=err, fg=colour_of(standing), bold=True)
    if detail := work["standing"]["detail"]:
        say(detail, err=err)
    command = _COMMANDS.get(step["code"])
    if step["code"] == "raise_budget" and work["limits"]:
        command = " ".join(["limit {}", *(f"--{name.replace('_', '-')} AMOUNT" for name in work["limits"])])
    if command:
        typed = command.format(work["id"], version=work["version"])
        say(f"Next: agentbox work {typed}  # {step['text']}", err=err, dim=True)
    elif step["code"] == "choose":
        say(f"Next: agentbox comparison show {work['comparison']}  # {step['text']}", err=err, dim=True)
    elif step["code"] not in ("wait", "none"):
        link = f" at {work['pull_request']['url']}" if step["code"] == "see_pull_request" else ""
        say(f"Next: {step['text']}{link}", err=err, dim=True)
        for choice, effect in _CHOICES.get(step["code"], {}).items():
            say(f"  agentbox work {choice.format(work['id'])}  # {effect}", err=err, dim=True)


def conclude(work: Json, *, as_json: bool, wait: bool = False, timeout: float | None = None) -> None:
    """Print a Work after a command. With `wait`, first wait for its outcome, then exit accordingly."""
    if wait:
        work = wait_for_outcome(work["id"], timeout)
    if as_json:
        print_json(work)
    else:
        describe(work)
    if wait:
        exit_with_outcome(work)


def exit_with_outcome(work: Json) -> None:
    ending = ending_of(work)
    raise typer.Exit(Ending.TIMED_OUT if ending is None else ending)


def wait_for_outcome(work_id: str, timeout: float | None) -> Json:
    told = False
    for work in readings(api, route("works", work_id), timeout):
        if ending_of(work) is not None:
            break
        awaits_approval = work["next_step"]["code"] == "approve"
        if awaits_approval and not told:
            say(f"It waits for an approval. Answer in the browser, or with `agentbox work watch {work_id}`.", err=True)
        told = awaits_approval
    return work
