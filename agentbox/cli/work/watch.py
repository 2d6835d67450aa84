"""The commands that follow a Work: watch and wait."""

import time

import typer

from agentbox.cli.options import AsJson, Timeout, WorkId, api
from agentbox.cli.work.approvals import ApprovalPrompter
from agentbox.cli.work.status import conclude, describe, exit_with_outcome, find_work
from agentbox.cli.work.timeline import Timeline, print_line
from agentbox.client.api import route
from agentbox.client.waiting import ending_of, patiently, readings

app = typer.Typer()

EVENT_POLL_S = 0.15


def follow(work_id: str, *, as_json: bool, timeout: float | None) -> None:
    timeline, prompter = Timeline(work_id, as_json=as_json), ApprovalPrompter(work_id, timeout)

    def stream_for(seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(EVENT_POLL_S)
            patiently(timeline.stream)

    for work in readings(api, route("works", work_id), timeout, stream_for):
        patiently(timeline.catch_up)
        if ending_of(work) is not None:
            break
        if work["next_step"]["code"] == "approve":
            timeline.end_line()
            prompter.ask()
    timeline.end_line()
    if as_json:
        print_line("work", work)
    else:
        describe(work, err=False)
    exit_with_outcome(work)


@app.command()
def watch(work: WorkId, timeout: Timeout = None, as_json: AsJson = False) -> None:
    """Stream a Work's timeline and answer its requests, until it ends or needs you. Ctrl-C leaves it running."""
    follow(find_work(work)["id"], as_json=as_json, timeout=timeout)


@app.command()
def wait(work: WorkId, timeout: Timeout = None, as_json: AsJson = False) -> None:
    """Wait for the outcome, and exit with 0 done, 3 needs you, 4 given up or 5 timed out."""
    conclude(find_work(work), as_json=as_json, wait=True, timeout=timeout)
