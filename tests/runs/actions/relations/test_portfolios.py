import pytest

from tests.support.repos import Repo
from tests.support.script import implement, report, shell, write
from tests.support.waiting import eventually


@pytest.fixture
def chain(box, tmp_path):
    """Schema, SDK and client, each in its own repository. The schema's agent gives up the first time."""
    repos = [Repo.create(tmp_path / name) for name in ("schema", "sdk", "client")]
    portfolio, works = box.post("portfolios/", 201, name="Add a field")["id"], []
    for repo in repos:
        name = repo.path.name
        runs = [*([report("failed")] if not works else []), write(name) + report("implemented", f"The {name} has it")]
        options = {"depends_on": [work.id for work in works[-1:]], "merge_when_green": True}
        project = box.project(repo, checks=[{"name": "ok", "command": "true"}])
        works.append(box.work(project, executor=box.agent(*runs), portfolio=portfolio, **options))
    return f"portfolios/{portfolio}/", repos, works


def test_a_revert_that_conflicts_waits_for_a_person(box, repo):
    work = box.work(repo, executor=box.agent(shell("echo two > README.md") + report("implemented")))
    work.merge()
    repo.commit({"README.md": "three\n"})
    portfolio = box.post("portfolios/", 201, name="One", works=[work.id])["id"]

    revert = box.handle(box.post(f"portfolios/{portfolio}/revert/", 202)["works"][1])

    assert "conflicts in: README.md" in revert.waits("edit")
    sha = revert.read("file/", path="README.md")["sha256"]
    revert.edit({"op": "write", "path": "README.md", "sha256": sha, "content": "mended\n"})
    revert.do("finalize")
    revert.merge()
    assert repo.show("main", "README.md") == "mended"


@pytest.mark.exhaustive
def test_a_portfolio_stops_at_a_failure_runs_in_order_once_mended_and_can_be_reverted(box, chain):
    portfolio, repos, (schema, sdk, client) = chain
    schema.waits("failed")
    for work, needed in ((sdk, schema), (client, sdk)):
        eventually(lambda work=work: work["reason"] == "dependency_failed")
        assert (work["status"], needed.id in work["reason_detail"], work.attempts()) == ("waiting", True, [])
    box.work(sdk["project"], executor=box.agent(implement("unrelated"))).merge()
    assert box.get(portfolio)["status"] == "failed"
    assert "No merged Work" in box.post(f"{portfolio}revert/", 409)["detail"]

    schema.do("retry")

    client.integration("merged")
    for work, needed in ((sdk, schema), (client, sdk)):
        merge_job = next(job for job in needed.list("jobs") if job["kind"] == "integrate")
        assert merge_job["ended_at"] < work.attempts("created_at")[0]
        assert f"merged as {needed['merged_sha']}" in work.artifacts("handoff")[0]
    assert "The schema has it" in sdk.artifacts("handoff")[0]
    assert [box.get(portfolio)[name] for name in ("status", "works")] == ["done", [schema.id, sdk.id, client.id]]

    repos[0].commit({"later": "kept"})
    reverts = [box.handle(work_id) for work_id in box.post(f"{portfolio}revert/", 202)["works"][3:]]

    assert [revert["reverts"] for revert in reverts] == [client.id, sdk.id, schema.id]
    reverts[0].completes()
    assert ("client" in repos[2].files("main"), reverts[1]["reason"]) == (True, "dependency")
    for revert in reverts:
        revert.merge()
    assert [repo.files("main") - {"README.md"} for repo in repos] == [{"later"}, {"unrelated"}, set()]
    assert box.get(portfolio)["status"] == "reverted"


def test_superseding_a_work_moves_its_dependents_and_its_place_in_the_portfolio(box, chain):
    portfolio, _, (schema, sdk, client) = chain
    schema.waits("failed")
    assert "cycle" in schema.do("supersede", 400, by=client.id)["detail"]
    assert (schema["status"], schema["superseded_by"]) == ("waiting", None)
    client.do("stop")

    better = box.work(schema["project"], executor=box.agent(implement()), supersedes=schema.id, merge_when_green=True)

    assert (schema["status"], schema["superseded_by"], sdk["depends_on"]) == ("cancelled", better.id, [better.id])
    sdk.integration("merged")
    assert (client["status"], box.get(portfolio)["status"]) == ("stopped", "open")
    assert better.id in box.get(portfolio)["works"]


@pytest.mark.parametrize(
    ("before", "merged", "later"),
    [({}, "added", "changed later"), ({"file": b"\0one"}, "\0two", b"\0three")],
    ids=["deleted and changed", "binary"],
)
def test_a_revert_whose_conflict_leaves_no_markers_waits_too(box, repo, before, merged, later):
    repo.commit(before)
    work = box.work(repo, executor=box.agent(implement("file", merged)))
    work.merge()
    repo.commit({"file": later})
    portfolio = box.post("portfolios/", 201, name="One", works=[work.id])["id"]

    revert = box.handle(box.post(f"portfolios/{portfolio}/revert/", 202)["works"][1])

    assert "conflicts in: file" in revert.waits("edit")


@pytest.mark.exhaustive
def test_a_cancelled_revert_is_prepared_again_in_its_place(box, repo):
    project = box.project(repo)
    first = box.work(project, executor=box.agent(implement("first")))
    second = box.work(project, executor=box.agent(implement("second")), depends_on=[first.id])
    first.merge()
    second.merge()
    repo.commit({"second": "changed later"})
    route = f"portfolios/{box.post('portfolios/', 201, name='Two', works=[first.id, second.id])['id']}/"
    dropped, waiting = map(box.handle, box.post(f"{route}revert/", 202)["works"][2:])
    dropped.waits("edit")
    dropped.do("cancel")
    repo.commit({"second": "new\n"})
    eventually(lambda: waiting["reason"] == "dependency_failed")

    box.post(f"{route}revert/", 202)

    box.handle(dropped["superseded_by"]).merge()
    waiting.merge()
    assert (repo.files("main"), box.get(route)["status"]) == ({"README.md"}, "reverted")
