import subprocess

import pytest

from tests.support.needs import exhaustive
from tests.support.script import implement, report, shell, write
from tests.support.waiting import eventually

GREEN = [{"name": "ok", "command": "true"}]


@pytest.mark.quick
def test_one_that_passes_only_thanks_to_an_ignored_file_does_not_merge(box, repo):
    tip = repo.commit({".gitignore": "*.local\n"})
    project = box.project(repo, checks=[{"name": "configured", "command": "cat settings.local"}])
    work = box.work(project, executor=box.agent(write("settings.local") + implement()))

    assert "No such file" in work.merge("checks_failed")["detail"]
    assert repo.git("rev-parse", "main") == tip
    assert "candidate" not in repo.git("branch") + repo.git("worktree", "list")


def test_of_two_that_conflict_one_merges_and_the_other_waits_with_its_commits(box, repo):
    project = box.project(repo, checks=GREEN)
    # B's agent first claims to be done with the markers still there.
    mending = box.agent(
        implement("README.md", "B\n"),
        shell("cat README.md") + report("implemented"),
        implement("README.md", "A and B\n"),
    )
    a, b, c = (
        box.work(project, executor=agent)
        for agent in (box.agent(implement("README.md", "A\n")), mending, box.agent(implement()))
    )
    heads = [work.completes()["head_sha"] for work in (a, b, c)]

    for work in (a, a, b, c):
        box.http.post(f"works/{work.id}/integrate/")

    assert "README.md" in b.integration("conflict")["detail"]
    merged = [work.integration("merged")["commit"] for work in (c, a)]
    assert repo.git("rev-list", "main").split()[:-1] == merged
    assert repo.git("rev-parse", b["branch"]) == heads[1]

    b.do("send-back")
    done = b.completes()
    assert (done["integration"], done["base_sha"], done["verified"]) == (None, merged[0], True)
    assert "<<<<<<<" in b.tool_calls(1)[0]["output"]
    assert "Resolve the conflicts in: README.md" in b.prompts(mending)[1]
    assert "Conflict markers are left in: README.md" in b.prompts(mending)[2]
    assert [file["path"] for file in b.read("diff/")["results"]] == ["README.md"]
    b.merge()
    assert (repo.path / "README.md").read_text() == "A and B\n"


@pytest.mark.parametrize(
    "step", [*map(exhaustive, ("merge-tree", "commit-tree", "--ff-only")), "worktree add", "after --ff-only"]
)
def test_a_work_merges_once_whichever_step_its_worker_dies_at(own_box, repo, tmp_path, step):
    """A stand-in for `git` on the worker's PATH kills the worker, once, before or after that command."""
    real, armed = subprocess.getoutput("command -v git"), tmp_path / "armed"
    kill = f'case "$*" in *"{step.removeprefix("after ")}"*) rm {armed} 2>/dev/null && kill -9 $PPID && exit 1;; esac'
    (tools := tmp_path / "bin").mkdir()
    (tools / "git").write_text(
        f'#!/bin/sh\n{real} "$@" || exit\n{kill}\n' if "after" in step else f'#!/bin/sh\n{kill}\nexec {real} "$@"\n'
    )
    (tools / "git").chmod(0o755)
    box = own_box()
    box.env["PATH"] = f"{tools}:{box.env['PATH']}"
    work = box.up().work(box.project(repo, checks=GREEN), executor=box.agent(implement()))
    base = work.completes()["base_sha"]
    armed.touch()

    commit = work.merge()["commit"]

    assert "The worker process ended" in box.server.log.read_text()
    assert repo.git("rev-list", "--walk-reflogs", "main").split() == [commit, base]
    assert ("passed", commit) in [(check["status"], check["revision"]) for check in work.list("checks")]
    eventually(lambda: work["cleanup"] == "done")
    assert (len(repo.git("worktree", "list").splitlines()), repo.git("status", "--porcelain")) == (1, "")


def test_two_that_pass_alone_and_fail_together_do_not_both_merge(box, repo):
    project = box.project(repo, checks=[{"name": "one of them", "command": "! ls a b"}])
    mending = box.agent(implement("b"), shell("mv b c") + report("implemented"))
    first, second = box.work(project, executor=box.agent(implement("a"))), box.work(project, executor=mending)
    second.completes()
    commit = first.merge()["commit"]

    assert "The check one of them fails on top of main" in second.merge("checks_failed")["detail"]

    assert repo.git("rev-parse", "main") == commit
    second.do("send-back")
    second.merge()
    assert "fails on top of main" in second.list("decisions")[0]["text"]
    assert repo.files("main") == {"README.md", "a", "c"}
