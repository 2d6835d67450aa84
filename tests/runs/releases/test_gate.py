import json

import pytest

from tests.support.release import ReleaseHandle
from tests.support.repos import Repo
from tests.support.script import implement, report, until_released
from tests.support.waiting import eventually


def test_a_new_commit_makes_the_evidence_stale(box, repo, remote, outside):
    checks = [{"name": "slow", "command": f"while test -e {outside}/hold; do sleep 0.1; done", "stage": "release"}]
    release = ReleaseHandle(box, box.project(repo, checks=checks, read_paths=[str(outside)]))
    old = release.reaches("ready")
    (outside / "hold").touch()

    new = repo.commit({"late": ""})

    assert "stale" in release.do("authorize", 409, actions=["tag", "push"])["detail"]
    assert [release[name] for name in ("status", "revision")] == ["checking", new]
    assert [(check["revision"], check["stale"]) for check in release["evidence"]] == [(old["revision"], True)]
    (outside / "hold").unlink()
    assert [(check["revision"], check["stale"]) for check in release.reaches("ready")["evidence"]] == [(new, False)]
    assert release.do("authorize", 409, actions=["tag"], revision=old["revision"])["code"] == "head_moved"
    assert (repo.git("tag"), remote.git("rev-parse", "main")) == ("", old["revision"])


@pytest.mark.parametrize("setting", ["read_paths", "write_paths", "sockets"])
def test_a_change_of_what_the_sandbox_shows_has_the_checks_run_again(box, repo, remote, outside, setting):
    project = box.project(repo, checks=[{"name": "audit", "command": "true", "stage": "release"}])
    release = ReleaseHandle(box, project)
    (old,) = release.reaches("ready")["evidence"]

    box.patch(f"projects/{project}/", **{setting: [str(outside)]})

    eventually(lambda: old["id"] not in [run["id"] for run in release["evidence"]])
    (new,) = release.reaches("ready")["evidence"]
    assert (new["status"], new["reused_from"]) == ("passed", None)


def test_each_condition_blocks_in_turn_and_nothing_leaves(box, repo, remote, outside):
    checks = [
        {"name": "merge", "command": f"while test -e {outside}/hold; do sleep 0.1; done", "stage": "integration"},
        {"name": "audit", "command": "! ls bad", "stage": "release"},
    ]
    project = box.project(repo, checks=checks, write_paths=[str(outside)], publish_command=f"touch {outside}/out")
    pushed = remote.git("show-ref")
    running = box.work(project, executor=box.agent(until_released() + implement())).hangs()
    edit = box.work(project, workflow="direct_edit")
    edit.waits("edit")
    edit.do("stop")
    release = ReleaseHandle(box, project)
    assert running.id in release.failing()["no_writing_job"]

    running.release()
    assert edit.id in release.is_held_by("no_direct_edit")
    edit.do("cancel")
    assert release.reaches("ready")["unmerged"] == [running.id]

    (running.folder / "home" / "released").unlink()
    running.do("message", text="Once more.")
    assert running.id in release.is_held_by("no_writing_job", "freezing")
    running.release()
    running.completes()

    (outside / "hold").touch()
    running.do("integrate")
    assert running.id in release.is_held_by("empty_merge_queue", "freezing")
    (outside / "hold").unlink()
    running.integration("merged")
    assert release.reaches("ready")["revision"] == running["merged_sha"]

    fix = box.work(project, executor=box.agent(implement("fix")), start=False)
    release.do("require", required=[fix.id])
    assert fix.id in release.is_held_by("required_merged")
    release.do("require", required=[])

    repo.write({"notes.txt": "Not committed."})
    assert "notes.txt" in release.is_held_by("clean_checkout")
    (repo.path / "notes.txt").unlink()

    repo.git("remote", "set-url", "--push", "origin", "https://me:hunter2@localhost/other.git")
    assert "localhost/other.git" in release.is_held_by("remote")
    assert "hunter2" not in json.dumps(release.read())
    repo.git("config", "--unset", "remote.origin.pushurl")

    repo.git("tag", "v1", "main^")
    assert "The tag v1 is at" in release.is_held_by("tag")
    repo.git("tag", "--delete", "v1")

    repo.commit({"bad": ""})
    assert "The check audit fails" in release.is_held_by("checks")

    repo.git("switch", "--detach")
    repo.git("branch", "--delete", "--force", "main")
    assert "main no longer exists" in release.failing()["clean_checkout"]
    assert (remote.git("show-ref"), repo.git("tag"), list(outside.iterdir()), release.steps()) == (pushed, "", [], [])


def test_a_lost_worker_blocks_it(own_box, repo):
    box = own_box().web()
    worker, project = box.spawn("worker"), box.project(repo)
    work = box.work(project, executor=box.agent(until_released() + implement())).hangs()
    release = ReleaseHandle(box, project)

    worker.kill()

    eventually(lambda: "runtime" in release.failing())
    assert f"({work.id}) was lost" in release.failing()["no_writing_job"]
    assert release["status"] == "blocked"


@pytest.mark.exhaustive
def test_the_freeze_holds_new_writers_and_merges_but_not_what_it_requires(box, repo):
    project = box.project(repo, checks=[{"name": "ok", "command": "true"}])
    finished = box.work(project, executor=box.agent(implement("finished")))
    finished.completes()
    release = ReleaseHandle(box, project)
    new, groundwork = (box.work(project, executor=box.agent(implement(name)), merge_when_green=True) for name in "ng")
    fix = box.work(project, executor=box.agent(implement("fix")), depends_on=[groundwork.id], merge_when_green=True)
    finished.do("integrate")
    box.work(project, explorer=box.agent(report("explored"))).completes()
    assert "release v1" in new.queues("release_freeze")["reason_detail"]
    assert "still open" in box.post("releases/", 409, project=project, name="v2")["detail"]

    release.do("require", required=[fix.id])

    assert repo.files(release.reaches("ready")["revision"]) == {"README.md", "g", "fix"}
    assert "frozen" in finished["integration"]["detail"]
    release.do("abandon")
    new.integration("merged")
    finished.integration("merged")


def test_a_required_work_that_the_target_has_lost_blocks_it(box, repo):
    project = box.project(repo)
    work = box.work(project, executor=box.agent(implement()))
    merged = work.merge()["commit"]
    repo.git("reset", "--hard", "main^")

    release = ReleaseHandle(box, project, required=[work.id])

    assert merged[:12] in release.is_held_by("required_merged")
    repo.git("reset", "--hard", merged)
    assert release.reaches("ready")["revision"] == merged


def test_a_direct_edit_that_the_freeze_holds_does_not_block_it(box, repo):
    project = box.project(repo)
    edit = box.work(project, workflow="direct_edit")
    edit.edit({"op": "write", "path": "one", "content": ""})
    edit.do("finalize")
    edit.completes()
    release = ReleaseHandle(box, project)

    edit.do("edit", operations=[{"op": "write", "path": "two", "content": ""}])

    edit.queues("release_freeze")
    release.reaches("ready")


def test_a_moment_in_which_git_is_busy_does_not_restart_its_checks(box, repo, outside):
    checks = [{"name": "slow", "command": f"until test -e {outside}/go; do sleep 0.1; done", "stage": "release"}]
    project = box.project(repo, checks=checks, read_paths=[str(outside)])
    release = ReleaseHandle(box, project)
    eventually(lambda: box.all(f"projects/{project}/checks/"))
    (lock := repo.path / ".git/HEAD.lock").touch()
    assert "merge" not in release.failing()["clean_checkout"]
    lock.unlink()
    assert list(release.failing()) == ["checks"]

    assert not box.get(f"jobs/{release['job']}/")["asked_to_end"]

    (outside / "go").touch()
    release.reaches("ready")
    assert [check["status"] for check in box.all(f"projects/{project}/checks/")] == ["passed"]


def test_a_bad_release_is_refused_with_its_cause(box, repo, tmp_path):
    project = box.project(repo)
    elsewhere = box.work(Repo.create(tmp_path / "other"), workflow="direct_edit", start=False)
    for name in ("two words", "--force", "a..b", "v1.lock"):
        assert "name of a Git tag" in box.post("releases/", 400, project=project, name=name)["detail"]
    assert "this Project" in box.post("releases/", 400, project=project, name="v1", required=[elsewhere.id])["detail"]
    assert box.all("releases/", project=project) == []

    release = ReleaseHandle(box, project)

    assert "no remote" in release.do("authorize", 400, actions=["tag", "push"])["detail"]
    assert "no publish_command" in release.do("authorize", 400, actions=["publish"])["detail"]
    assert "still open" in box.request("DELETE", f"projects/{project}/", 409)["detail"]
    release.do("abandon")
    assert "abandoned" in release.do("authorize", 409, actions=["tag"])["detail"]
