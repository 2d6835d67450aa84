import subprocess

import pytest

from tests.support.needs import need_program
from tests.support.script import implement, python, report, say, shell, until_released, write
from tests.support.waiting import eventually

GREEN = [{"name": "ok", "command": "true"}]


@pytest.fixture
def gated(box, repo, tmp_path):
    """A completed Work whose merge is held in its checks until the gate's file exists."""
    (gate := tmp_path / "gate").mkdir()
    check = {"name": "gate", "command": f"until test -e {gate}/open; do sleep 0.05; done", "stage": "integration"}
    work = box.work(
        box.project(repo, checks=[check], read_paths=[str(gate)]),
        executor=box.agent(implement(), implement("more.txt")),
    )
    work.completes()
    work.do("integrate")
    eventually(lambda: work.list("checks"))
    return work, gate / "open"


@pytest.mark.parametrize("strategy", ["squash", "merge"])
def test_the_commit_is_the_users_and_the_worktree_is_cleaned_up(box, repo, strategy):
    repo.git("config", "user.name", "Repo Owner")
    agent = box.agent(implement())
    work = box.work(
        box.project(repo, merge_strategy=strategy, checks=GREEN),
        executor=agent,
        objective="Add a file\n\nIt was missing.",
    )
    head = work.completes()["head_sha"]
    tip = repo.commit({"later.txt": "x"})
    repo.git("switch", "--create", "elsewhere")
    before = repo.fingerprint()

    commit = work.merge()["commit"]

    assert repo.git("log", "-1", "--format=%H %P", "main").split() == [
        commit,
        tip,
        *([head] if strategy == "merge" else []),
    ]
    message = f"Repo Owner: Add a file\n\nIt was missing.\n\nAgentbox-Work: {work.id}\nAgentbox-Profile: {agent}"
    assert repo.git("log", "-1", "--format=%an: %B", "main") == message
    assert repo.fingerprint() == before
    assert [(check["revision"], check["stale"]) for check in work.list("checks")] == [(head, False), (commit, False)]
    eventually(lambda: work["cleanup"] == "done")
    assert "merged Work" in work.do("message", 409, text="More.")["detail"]
    work.do("integrate", 409)


def test_it_is_signed_if_the_user_signs(box, repo, tmp_path):
    subprocess.run([need_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    for name, value in {"commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": tmp_path / "key"}.items():
        repo.git("config", name, str(value))
    work = box.work(repo, executor=box.agent(implement()))

    commit = work.merge()["commit"]

    assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", commit)
    assert "SIGNATURE" not in repo.git("cat-file", "commit", work["head_sha"])


def test_only_the_commit_that_was_looked_at_can_be_authorised(box, repo):
    work = box.work(repo, executor=box.agent(until_released() + implement())).hangs()
    assert "Only a completed Work" in work.do("integrate", 409)["detail"]
    work.release()
    done = work.completes()

    assert work.do("integrate", 409, head_sha=done["base_sha"])["code"] == "head_moved"
    work.do("send-back", 409)

    assert work.do("integrate", head_sha=done["head_sha"])["integration"]["authorised_by"] == "token:script"
    work.integration("merged")


def test_a_target_that_moved_during_the_checks_gets_a_new_candidate(repo, gated):
    work, gate = gated
    tip = repo.commit({"later.txt": "x"})
    gate.touch()

    commit = work.integration("merged")["commit"]

    assert repo.git("rev-list", "-2", "main").split() == [commit, tip]
    assert [check["revision"] == commit for check in work.list("checks")] == [False, True]


def test_a_commit_that_the_user_reset_away_during_the_checks_does_not_come_back(box, repo, tmp_path):
    (gate := tmp_path / "gate").mkdir()
    check = {"name": "gate", "command": f"until test -e {gate}/open; do sleep 0.05; done", "stage": "integration"}
    work = box.work(box.project(repo, checks=[check], read_paths=[str(gate)]), executor=box.agent(implement()))
    work.completes()
    repo.commit({"regretted.txt": "x"})
    work.do("integrate")
    eventually(lambda: work.list("checks"))

    repo.git("reset", "--hard", "HEAD~1")
    (gate / "open").touch()

    work.integration("merged")
    assert repo.files("main") == {"README.md", "new.txt"}


@pytest.mark.parametrize("sent_back", [False, True])
def test_a_base_that_the_user_has_dropped_does_not_come_back(box, repo, sent_back):
    repo.commit({"regretted.txt": "x"})
    work = box.work(box.project(repo, merge_strategy="merge"), executor=box.agent(implement()))
    work.completes()
    repo.git("reset", "--hard", "HEAD~1")
    if sent_back:
        repo.commit({"new.txt": "mine\n"})
        work.merge("conflict")
        work.do("send-back")

    work.merge()

    assert repo.files("main") == {"README.md", "new.txt"}


def test_a_lock_on_the_target_makes_it_wait_and_removing_the_project_ends_that(box, repo):
    work = box.work(repo, executor=box.agent(implement()))
    (lock := repo.path / ".git/refs/heads/main.lock").touch()

    assert str(lock) in work.merge("blocked")["detail"]
    box.request("DELETE", f"projects/{work['project']}/", 204)
    lock.unlink()

    eventually(lambda: work["integration"]["detail"] == "Its Project was removed.")
    assert (repo.files("main"), repo.git("status", "--porcelain")) == ({"README.md"}, "")


def test_nothing_is_merged_after_a_stop(box, repo):
    roles = {
        "planner": report("planned"),
        "executor": implement(),
        "reviewer": say("Hanging.") + python("cancelled.wait()") + report("approved"),
    }
    work = box.work(repo, merge_when_green=True, **{role: box.agent(steps) for role, steps in roles.items()}).hangs(2)

    work.do("stop")

    assert work.reaches("stopped")["integration"] is None


def test_a_deleted_target_blocks_the_merge_and_is_not_made_again(repo, gated):
    work, gate = gated
    repo.git("branch", "--move", "main", "trunk")
    gate.touch()

    assert "main no longer exists" in work.integration("blocked")["detail"]
    assert repo.git("branch", "--list", "main") == ""


def test_a_message_withdraws_a_merge_that_is_being_checked(repo, gated):
    work, _ = gated
    work.do("cleanup", 409)

    assert work.do("message", text="One more thing.")["integration"] is None

    assert "more.txt" in repo.files(work.completes()["head_sha"])
    assert repo.files("main") == {"README.md"}
    assert [check["status"] for check in work.list("checks")] == ["cancelled"]


def test_a_work_that_was_merged_by_hand_is_not_merged_again(box, repo):
    work = box.work(repo, executor=box.agent(implement()))
    repo.git("merge", "--no-ff", "--message", "Mine", work.completes()["branch"])
    tip = repo.git("rev-parse", "main")

    assert work.merge()["commit"] == tip == repo.git("rev-parse", "main")


def test_no_hook_filter_or_driver_that_an_agent_wrote_runs_during_a_merge(box, repo, tmp_path):
    script = f"#!/bin/sh\ntouch {tmp_path}/escaped; cat\n"
    repo.commit({"shared.md": "1\n2\n3\n4\n5\n", ".gitattributes": "*.md merge=own\n"})
    planting = (
        write("hooks/post-merge", script)
        + write("run.sh", script)
        + write(".gitattributes", "*.md merge=own\n*.txt filter=own\n")
    )
    work = box.work(
        repo,
        executor=box.agent(
            planting + shell("chmod +x hooks/* run.sh") + write("shared.md", "one\n2\n3\n4\n5\n") + implement()
        ),
    )
    work.completes()
    repo.commit({"shared.md": "1\n2\n3\n4\nfive\n", "run.sh": script})
    repo.git("update-index", "--chmod=+x", "run.sh")
    (repo.path / "run.sh").chmod(0o755)
    repo.commit({})
    for name, value in {
        "core.hooksPath": "hooks",
        "filter.own.smudge": "./run.sh",
        "merge.own.driver": f"{repo.path}/run.sh",
    }.items():
        repo.git("config", name, value)

    assert "new.txt goes through the filter own" in work.merge("blocked")["detail"]
    repo.git("config", "--unset", "filter.own.smudge")
    work.merge()

    assert (repo.path / "shared.md").read_text() == "one\n2\n3\n4\nfive\n"
    assert not (tmp_path / "escaped").exists()


def test_merge_when_green_needs_evidence_and_no_controllers_word(box, repo):
    project, agent = box.project(repo, checks=GREEN), box.agent(implement("other.txt"))
    unverified = box.work(box.project(repo), executor=agent, merge_when_green=True)
    steered = box.work(project, executor=agent, merge_when_green=True, start=False)
    controller = {"Authorization": f"Bearer {box.cli('token', 'create', '--scope', 'controller').stdout.strip()}"}

    assert box.http.post(f"works/{steered.id}/start/", headers=controller).json()["merge_when_green"] is False
    box.work(project, executor=box.agent(implement()), merge_when_green=True).integration("merged")

    assert [work.completes()["integration"] for work in (unverified, steered)] == [None, None]
    assert repo.files("main") == {"README.md", "new.txt"}


@pytest.mark.parametrize("name", ["package.json", "caf\udce9.json"], ids=["plain", "latin-1"])
def test_a_conflict_that_breaks_setup_reaches_the_executor_and_setup_runs_once_it_is_mended(box, repo, name):
    repo.commit({".gitignore": "installed\n", name: "old\n"})
    checks = [{"name": "installed", "command": "cmp *.json installed"}]
    project = box.project(repo, setup_command="! grep '<<<' *.json && cp *.json installed", checks=checks)
    first = shell("echo mine | tee *.json installed") + report("implemented")
    mended = shell("echo both | tee *.json") + report("implemented")
    work = box.work(project, executor=box.agent(first, report("implemented"), mended))
    work.completes()
    repo.commit({name: "theirs\n"})
    work.merge("conflict")

    work.do("send-back")

    work.merge()
    assert (repo.path / name).read_text() == "both\n"
    assert [check["status"] for check in work.list("checks")] == ["passed"] * 3


def test_projects_of_one_repository_share_its_merge_queue(box, repo, gated):
    first, gate = gated
    second = box.work(box.project(repo), executor=box.agent(implement("other.txt")))
    second.completes()

    second.do("integrate")

    assert second["queue"]["ahead"] == [first.id]
    gate.touch()
    assert second.integration("merged")["onto"] == first["merged_sha"]
