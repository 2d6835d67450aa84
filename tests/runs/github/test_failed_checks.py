import pytest

from tests.support.script import implement
from tests.support.servers.github import URL

pytestmark = pytest.mark.slow


def run_of(conclusion, minute, status="COMPLETED"):
    started = f"2026-01-01T00:0{minute}:00Z" if status == "COMPLETED" else "0001-01-01T00:00:00Z"
    address = f"{URL}/actions/runs/1/job/2"
    return {"name": "ci", "status": status, "conclusion": conclusion, "startedAt": started, "detailsUrl": address}


def test_only_the_newest_run_counts_and_it_comes_with_its_log(box, repo, github):
    agent = box.agent(implement(), implement("fix.txt"))
    work = box.work(repo, executor=agent)
    work.completes()
    box.cli("work", "pr", work.id)

    def round_after(*runs, **facts):
        with github.changing() as state:
            state["pulls"]["100"]["statusCheckRollup"] = runs
            state |= facts
        return box.json("work", "sync", work.id)["round"]

    assert round_after(run_of("SUCCESS", 2), run_of("FAILURE", 1)) == 1
    assert round_after(run_of("", 0, "QUEUED"), run_of("FAILURE", 1)) == 1
    assert round_after(run_of("FAILURE", 3), run_in_progress=True) == 1
    assert round_after(run_of("FAILURE", 3), job_log="\x1b[2K1 != 2\n##[error]Exit 1\nPost job cleanup") == 2

    work.completes()
    assert ("1 != 2" in (prompt := work.prompts(agent)[1]), "[2K" in prompt, "Post job" in prompt) == (
        True,
        False,
        False,
    )
