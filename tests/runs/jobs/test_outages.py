"""Checkpoint, cleanup and pull-request Jobs reach their result, though a database outage cuts them off."""

from itertools import count
from pathlib import Path

import pytest

from runs.worker import run_job
from tests.support.needs import exhaustive, need_only_loopback, need_program
from tests.support.script import implement
from tests.support.servers.github import GitHub
from works import ledger
from works.system.database_errors import DatabaseUnavailable

pytestmark = pytest.mark.slow


@pytest.fixture
def outage(monkeypatch):
    """Makes the transaction fail in which a Job notes this action, twice, so that its recovery is cut off too."""
    monkeypatch.setattr(run_job, "RETRY_PAUSE_S", 0)

    def during(entity, action):
        note, tries = ledger.note, count()

        def failing(record, noted, actor, **values):
            is_meant = (type(record).__name__, noted, actor.name) == (entity, action, "worker")
            if is_meant and next(tries) < 2:
                raise DatabaseUnavailable("The database does not answer.")
            note(record, noted, actor, **values)

        monkeypatch.setattr(ledger, "note", failing)
        return lambda: next(tries) >= 2

    return during


def completed(box, repo, **settings):
    work = box.work(box.project(repo, **settings), executor=box.agent(implement()))
    return work, Path(work.completes()["worktree_path"])


@pytest.mark.parametrize("moment", [exhaustive(("Work", "moved")), ("Job", "ended")])
def test_a_checkpoint_commits_an_edit_once_and_has_it_checked(box, repo, outage, moment):
    work, tree = completed(box, repo, checks=[{"name": "ok", "command": "true"}])
    (tree / "by-hand.txt").write_text("mine\n")
    happened = outage(*moment)

    job = box.ended_job(work.do("checkpoint")["job"])

    done = work.completes()
    assert happened()
    assert (job["status"], job["result"]) == ("succeeded", {"revision": done["head_sha"], "changed": True})
    assert ("by-hand.txt" in repo.files(done["head_sha"]), done["result"]["commit"]) == (True, done["head_sha"])
    assert [each["kind"] for each in work.list("decisions")] == ["outside_change"]


@pytest.mark.parametrize("moment", [exhaustive(("Work", "moved")), ("Job", "ended")])
def test_a_cleanup_saves_an_edit_and_removes_the_worktree(box, repo, outage, moment):
    work, tree = completed(box, repo)
    (tree / "by-hand.txt").write_text("mine\n")
    happened = outage(*moment)

    job = box.ended_job(work.do("cleanup", save=True)["job"])

    assert happened()
    assert (job["status"], work["cleanup"], tree.exists()) == ("succeeded", "done", False)
    assert "by-hand.txt" in repo.files(work["head_sha"])


@pytest.mark.parametrize("moment", [exhaustive(("PullRequest", "pushed")), ("PullRequest", "opened")])
def test_a_pull_request_is_opened_once(box, repo, outage, moment):
    need_program("gh")
    need_only_loopback()
    github = GitHub(repo)
    work, _ = completed(box, repo)
    happened = outage(*moment)

    job = box.ended_job(work.do("pull-request")["job"])

    assert happened()
    assert (job["status"], work["pull_request"]["status"], len(github["pulls"])) == ("succeeded", "open", 1)
    assert work["pull_request"]["pushed_sha"] == work["head_sha"]
