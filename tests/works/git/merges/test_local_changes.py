"""A merge never overwrites local changes in the user's checkout."""

import subprocess

import pytest

from tests.support.repos import Repo
from tests.support.script import implement, write

GREEN = [{"name": "ok", "command": "true"}]


def own_files(repo):
    return {path: digest for path, digest in repo.fingerprint().items() if not path.endswith(".git/index")}


def test_staged_unstaged_untracked_and_ignored_changes_all_survive(box, repo):
    repo.commit({"staged": "old", "unstaged": "old", ".gitignore": ".env\n"})
    work = box.work(repo, executor=box.agent(write("README.md", "New.\n") + implement()))
    local = {"staged": "mine", "unstaged": "mine", "untracked": "mine", ".env": "mine"}
    repo.write(local)
    repo.git("add", "staged")
    status = repo.git("status", "--porcelain", "--ignored")

    commit = work.merge()["commit"]

    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain", "--ignored")) == (commit, status)
    assert {name: (repo.path / name).read_text() for name in local} == local
    assert (repo.path / "README.md").read_text() == "New.\n"


@pytest.mark.parametrize(
    ("local", "name"),
    [
        ("echo mine > README.md", "README.md"),
        ("echo mine > README.md; git add README.md", "README.md"),
        ("rm README.md", "README.md"),
        ("echo mine > new.txt", "new.txt"),
        ("echo mine > .env", ".env"),
        ("mkdir new.txt; echo mine > new.txt/a; git add new.txt", "new.txt/a"),
    ],
)
def test_on_an_overlap_nothing_moves_and_the_file_is_named(box, repo, local, name):
    repo.commit({".gitignore": ".env\n"})
    repo.git("config", "merge.autostash", "true")
    edits = write("README.md", "New.\n") + write(".gitignore", "") + write(".env") + implement()
    work = box.work(box.project(repo, checks=GREEN), executor=box.agent(edits))
    subprocess.run(local, shell=True, cwd=repo.path, check=True)
    before, status = own_files(repo), repo.git("status", "--porcelain")

    assert name in work.merge("blocked")["detail"]

    assert (own_files(repo), repo.git("status", "--porcelain")) == (before, status)
    repo.git("stash", "--all")
    work.merge()


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        (["rebase", "--exec", "false", "HEAD~1"], ["rebase", "--abort"]),
        (["merge", "--no-commit", "--no-ff", "side"], ["merge", "--abort"]),
        (["bisect", "start", "HEAD", "HEAD~2"], ["bisect", "reset"]),
    ],
    ids=["rebase", "merge", "bisect"],
)
def test_it_waits_while_the_user_is_in_the_middle_of_something(box, repo, begin, end):
    repo.git("switch", "--create", "side")
    repo.commit({"side": "x"})
    repo.git("switch", "main")
    repo.commit({"a": "x"})
    tip = repo.commit({"b": "x"})
    work = box.work(repo, executor=box.agent(implement()))
    repo.git(*begin, check=False)

    assert f"in the middle of a {begin[0]}" in work.merge("blocked")["detail"]
    assert repo.git("rev-parse", "main") == tip
    repo.git(*end)

    assert work.integration("merged")["commit"] == repo.git("rev-parse", "HEAD")


def test_a_checkout_of_the_target_that_was_moved_blocks_the_merge(box, repo, tmp_path):
    work = box.work(repo, executor=box.agent(implement()))
    repo.git("switch", "--detach")
    repo.git("worktree", "add", str(tmp_path / "linked"), "main")
    moved = Repo((tmp_path / "linked").rename(tmp_path / "moved"))

    assert "git worktree repair" in work.merge("blocked")["detail"]
    moved.git("worktree", "repair")
    work.merge()

    assert (moved.path / "new.txt").exists()


def test_a_checkout_with_a_separate_git_dir_is_fast_forwarded(box, repo, tmp_path):
    repo.git("init", "--separate-git-dir", str(tmp_path / "elsewhere.git"))

    box.work(repo, executor=box.agent(implement())).merge()

    assert (repo.path / "new.txt").exists()


def test_it_waits_for_a_git_command_that_holds_the_users_index(box, repo):
    work = box.work(repo, executor=box.agent(implement()))
    (lock := repo.path / ".git/index.lock").touch()

    assert str(lock) in work.merge("blocked")["detail"]
    lock.unlink()

    assert work.integration("merged")["commit"] == repo.git("rev-parse", "HEAD")
