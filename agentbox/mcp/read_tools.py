"""The read-only MCP tools."""

from itertools import islice
from typing import Annotated, Literal
from urllib.parse import parse_qs, urlsplit

from pydantic import Field

from agentbox.client.api import Api, Json, route
from agentbox.client.finding import find, find_project
from agentbox.client.waiting import await_job, has_settled, needs_someone, until
from agentbox.mcp.summaries import bounded, comparison_view, event_line, pick, work_view

api = Api("mcp", as_controller=True)

LISTED = 20
WorkId = Annotated[str, Field(description="A Work's id, or its start.")]
ProjectName = Annotated[
    str | None, Field(description="A Project's name or id. By default, the repository that this server runs in.")
]
# MCP clients commonly time out after a minute.
WaitSeconds = Annotated[float, Field(ge=0, le=50, description="Wait up to this long until it ends or needs someone.")]
Characters = Annotated[int, Field(ge=100, le=100_000, description="The most text to return.")]

_PRUNED = {"log": "", "pruned": True, "note": "This log was pruned after the retention time."}


def work_route(work: str, *below: str) -> str:
    return route("works", find(api, "works", work)["id"], *below)


def list_projects() -> Json:
    """The repositories that Works can run in."""
    return {"projects": [pick(each, "id name path subpath target_branch") for each in api.each("projects/")]}


def project_snapshot(project: ProjectName = None) -> Json:
    """One Project at a glance: its checks, the agents on offer, its problems, and its open and latest Works."""
    found = find_project(api, project)
    works = {
        status: api.get("works/", project=found["id"], status=status, limit=LISTED)
        for status in ("waiting", "running", "queued", "stopped", "draft", "completed")
    }
    conditions = api.get(route("projects", found["id"], "health"))["conditions"]
    return {
        **pick(found, "id name path subpath target_branch approval_policy bindings max_agents"),
        "checks": [pick(check, "name stage") for check in found["checks"]],
        "profiles": [pick(each, "name harness model") for each in islice(api.each("profiles/"), 50)],
        "problems": bounded([each["detail"] for each in conditions if not each["ok"]]),
        "works": {
            status: [pick(work, "id title phase reason depends_on merged_sha") for work in page["results"]]
            for status, page in works.items()
            if page["results"]
        },
        "has_more_works": [status for status, page in works.items() if page["next"]],
    }


def assess(
    files: Annotated[list[str] | None, Field(description="The files to change, if you know them.")] = None,
    changes_files: Annotated[bool, Field(description="False for a question.")] = True,
    edits_known: Annotated[bool, Field(description="You could write the exact edits now.")] = False,
    needs_exploration: bool = False,
    risk: Literal["low", "medium", "high"] | None = None,
    has_dependencies: bool = False,
    project: Annotated[str | None, Field(description="Its name or id, to judge agents by their work there.")] = None,
) -> Json:
    """Recommend a workflow and an agent for a task, with the reasons."""
    known: Json = {"files": files, "changes_files": changes_files, "edits_known": edits_known, "risk": risk}
    known["project"] = project and find_project(api, project)["id"]
    return api.call(
        "POST", "assess/", known | {"needs_exploration": needs_exploration, "has_dependencies": has_dependencies}
    )


def get_work(work: WorkId, wait_s: WaitSeconds = 0) -> Json:
    """Where a Work stands. `at_rest` means that nothing more happens unless you or a person acts."""
    return work_view(until(api, work_route(work), needs_someone, wait_s))


def get_comparison(comparison: Annotated[str, Field(description="Its id.")], wait_s: WaitSeconds = 0) -> Json:
    """Several agents' results for one task, best first, with the reasons. It is `ready` once they have ended."""
    path = route("comparisons", find(api, "comparisons", comparison)["id"])
    return comparison_view(until(api, path, has_settled, wait_s))


def get_job(
    job: Annotated[str, Field(description="The id that a writing tool gave.")], wait_s: WaitSeconds = 0
) -> Json:
    """The state and the result of a Job, such as a check or a direct edit."""
    return dict(bounded(pick(await_job(api, job, wait_s), "id kind status reason result work"), 4000))


def get_work_state(work: WorkId) -> Json:
    """What a Work's next agent would be told: the plan, Decisions, findings, commits, checks and earlier Attempts."""
    state = api.get(work_route(work, "state"))
    state["attempts"] = [
        pick(each, "id role profile status outcome failure_detail summary question undone")
        for each in state["attempts"]
    ]
    return dict(bounded(pick(state, " ".join(name for name in state if name != "artifacts")), 6000))


def get_evidence(work: WorkId) -> Json:
    """What to know before a merge: concerns, verdicts, checks, the tests' changes, and what the agents flagged."""
    tests = pick(api.get(work_route(work)), "tests proof")
    return dict(bounded(api.get(work_route(work, "evidence")) | tests))


def get_diff(
    work: WorkId,
    path: Annotated[str | None, Field(description="A file whose patch you want. Without it, the list.")] = None,
    offset: Annotated[int, Field(ge=0, description="An earlier answer's next_offset.")] = 0,
    max_characters: Characters = 20_000,
) -> Json:
    """The files that a Work has changed, or a part of one file's patch."""
    page = api.get(work_route(work, "diff"), path=path, offset=offset, limit=100, size=max_characters)
    following = {"next_offset": int(parse_qs(urlsplit(page["next"]).query)["offset"][0]) if page["next"] else None}
    if path:
        return {"patch": page["patch"]} | following
    files = [pick(each, "path old_path status additions deletions") for each in page["results"]]
    return {"files": files, "count": page["count"]} | following


def get_log(
    work: WorkId,
    check: Annotated[str | None, Field(description="A check's name, for the end of its latest output.")] = None,
    attempt: Annotated[str | None, Field(description="An Attempt's id. By default, the latest.")] = None,
    after: Annotated[int, Field(ge=0, description="An earlier answer's next_after.")] = 0,
    max_characters: Characters = 10_000,
) -> Json:
    """What an agent said and did, or what a check printed."""
    work_id = find(api, "works", work)["id"]
    if check:
        return _check_log(work_id, check, max_characters)
    attempts = api.get("attempts/", work=work_id, id=attempt, limit=1)["results"]
    if not attempts:
        return {"log": "", "note": "There is no such Attempt."}
    if attempts[0].get("events_pruned"):
        return pick(attempts[0], "id role profile status") | _PRUNED | {"next_after": after, "has_more": False}
    log, more = "", False
    for event in api.each(route("attempts", attempts[0]["id"], "events"), after=after):
        line = event_line(event)
        if more := bool(log) and len(log) + len(line) > max_characters:
            break
        log, after = log + (f"{bounded(line, max_characters)}\n" if line else ""), event["seq"]
    return pick(attempts[0], "id role profile status") | {"log": log, "next_after": after, "has_more": more}


def _check_log(work_id: str, name: str, characters: int) -> Json:
    runs = [run for run in api.each(route("works", work_id, "checks"), name=name) if run["log"]]
    if not runs:
        return {"log": "", "note": "No run of that check has ended."}
    run = pick(runs[-1], "name status revision stale exit_code")
    if runs[-1].get("log_pruned"):
        return run | _PRUNED
    content = api.send("GET", route("artifacts", runs[-1]["log"], "content")).decode(errors="replace")
    return run | {"log": content[-characters:]}


def read_file(work: WorkId, path: str, max_characters: Characters = 20_000) -> Json:
    """A file of a direct edit, with the SHA-256 that an edit of it must name."""
    return dict(bounded(api.get(work_route(work, "file"), path=path), max_characters))


TOOLS = (
    list_projects,
    project_snapshot,
    assess,
    get_work,
    get_comparison,
    get_job,
    get_work_state,
    get_evidence,
    get_diff,
    get_log,
    read_file,
)
