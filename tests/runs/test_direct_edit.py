import hashlib
import os

import pytest

from tests.support.repos import Repo
from tests.support.script import implement
from tests.support.waiting import eventually


def sha(content):
    return hashlib.sha256(content if isinstance(content, bytes) else content.encode()).hexdigest()


def write(path, content="new\n", **fields):
    return {"op": "write", "path": path, "content": content, **fields}


def open_edit(box, project, **fields):
    work = box.work(project, workflow="direct_edit", **fields)
    work.waits("edit")
    return work


def test_batches_are_revisions_with_one_diff_a_rollback_and_checks_at_the_end(box, repo):
    repo.commit({"app.py": "x = 1\ny = 1\n", "old.txt": "old\n"})
    work = open_edit(box, box.project(repo, checks=[{"name": "no bug", "command": "! grep bug app.py"}]))
    first = work.read("file/", path="app.py")
    assert (first["content"], first["sha256"]) == ("x = 1\ny = 1\n", sha("x = 1\ny = 1\n"))

    work.edit(
        {"op": "replace", "path": "app.py", "sha256": first["sha256"], "old": "x = 1", "new": "x = 2"},
        {"op": "replace", "path": "./app.py", "sha256": first["sha256"], "old": "y = 1", "new": "y = 2"},
        {"op": "delete", "path": "old.txt", "sha256": sha("old\n")},
        write("bin/-run [it], é.sh", executable=True),
    )
    work.edit(write("app.py", "bug\n", sha256=sha("x = 2\ny = 2\n")), write("extra"), summary="Break it")
    work.do("finalize")
    assert "Checks failed" in work.waits("edit")
    box.ended_job(work.do("roll-back", revision=1)["job"])

    assert [(e["number"], e["kind"], e["status"]) for e in work.list("edits")] == [
        (1, "batch", "applied"),
        (2, "batch", "applied"),
        (3, "finalize", "applied"),
        (4, "rollback", "applied"),
    ]
    assert {file["path"]: file["status"] for file in work.read("diff/")["results"]} == {
        "app.py": "modified",
        "old.txt": "deleted",
        "bin/-run [it], é.sh": "added",
    }
    assert sorted(os.listdir(work.tree)) == [".git", "README.md", "app.py", "bin"]
    work.do("finalize")
    assert (work.completes()["verified"], work.attempts()) == (True, [])
    work.merge()
    assert (repo.path / "app.py").read_text() == "x = 2\ny = 2\n"
    assert os.access(repo.path / "bin/-run [it], é.sh", os.X_OK)


def test_a_bad_batch_is_refused_with_its_reason_and_changes_nothing(box, repo, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (repo.path / "link").symlink_to(outside)
    (repo.path / "alias").symlink_to("README.md")
    repo.git("submodule", "add", str(Repo.create(tmp_path / "library").path), "module")
    repo.commit({".gitignore": ".env\n", "src/twice": "a a\n"})
    repo.write({".env": "KEY=1\n"})
    project = box.project(repo, copy_files=[".env"])
    work = open_edit(box, project, allowed_paths=["*", "!private"])
    readme, twice = sha("A sample.\n"), {"op": "replace", "path": "src/twice", "sha256": sha("a a\n"), "new": "b"}
    cases = [
        (write("README.md", sha256=sha("older")), 409, f"its SHA-256 is {readme}"),
        (write("README.md"), 409, "exists"),
        (write("absent", sha256=readme), 409, "does not exist"),
        *((write(path), 400, "leaves the worktree") for path in ("../x", "src/../../x", str(outside / "x"), ".")),
        *((write(path), 400, "Git's own") for path in (".git", ".git/config", "src/.GIT/x", ".git./x", "GIT~1/x")),
        (write("link/x"), 400, "symbolic link"),
        (write("alias", sha256=readme), 400, "symbolic link"),
        (write("module/x"), 400, "submodule"),
        (write(".env", sha256=sha("KEY=1\n")), 400, "in no commit"),
        (write("src"), 400, "is a folder"),
        (write("README.md/x"), 400, "is a file"),
        (write("fine/x"), 400, "both as a file and as a folder"),
        (write("private"), 400, "outside the allowed paths"),
        (write("x" * 300), 400, "cannot be the name"),
        (write("a\0b"), 400, "Null"),
        (twice | {"old": "a"}, 400, "not 2 times"),
        (twice | {"old": "c"}, 400, "not 0 times"),
        ({"op": "delete", "path": "README.md"}, 400, "give sha256"),
    ]

    for operation, status, reason in cases:
        assert reason in work.do("edit", status, operations=[write("fine"), operation])["detail"], operation

    assert (work.list("edits"), work["head_sha"], os.listdir(outside)) == ([], work["base_sha"], [])
    assert not (work.tree / "fine").exists()
    assert "no revision 7" in work.do("roll-back", 400, revision=7)["detail"]
    assert "No file differs" in box.ended_job(work.do("finalize")["job"])["reason"]
    agents = box.work(project, executor=box.agent(implement()))
    assert "direct_edit" in agents.do("edit", 409, operations=[write("x")])["detail"]


def test_batches_that_were_sent_before_the_worktree_was_there_are_checked_in_order(box, repo):
    project = box.project(repo, setup_command="until test -e ~/released; do sleep 0.1; done")
    work = box.work(project, workflow="direct_edit")
    for operation in (write("one"), write("one", "again\n", sha256=sha("stale")), write("three")):
        work.do("edit", operations=[operation])
    eventually((work.folder / "home").exists)

    work.release()

    assert "one has changed" in work.waits("edit")
    assert [edit["status"] for edit in work.list("edits")] == ["applied", "refused", "refused"]
    assert repo.files(work["head_sha"]) == {"README.md", "one"}
    assert os.listdir(work.folder / "edits") == []


@pytest.mark.parametrize("attributes", ["", "* text eol=crlf\n"])
def test_a_file_as_windows_saves_it_keeps_its_line_ends_and_its_other_bytes(box, repo, attributes):
    saved = b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n"
    repo.commit({".gitattributes": attributes, "a.txt": saved})
    work = open_edit(box, box.project(repo))

    work.edit({"op": "replace", "path": "a.txt", "sha256": sha(saved), "old": "one\ntwo", "new": "1\n2"})

    assert (work.tree / "a.txt").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\ncaf\xe9\r\n"
    assert [(file["additions"], file["deletions"]) for file in work.read("diff/")["results"]] == [(2, 2)]


def test_an_edit_by_hand_in_the_worktree_is_kept_and_a_finished_work_reopens(box, repo):
    work = open_edit(box, box.project(repo))
    (work.tree / "by-hand").write_text("mine\n")
    work.edit(write("one"))
    work.do("finalize")
    work.completes()

    work.edit(write("two"))

    assert (work["status"], work["phase"], work["result"]) == ("waiting", "edit", None)
    assert repo.files(work["head_sha"]) == {"README.md", "by-hand", "one", "two"}


@pytest.mark.parametrize(
    ("facts", "workflow", "reason"),
    [
        ({"files": ["a"], "edits_known": True}, "direct_edit", "no agent is needed"),
        ({"files": list("abcdefgh")}, "quick", "8 known files"),
        ({"files": ["a"], "edits_known": True, "risk": "medium"}, "quick", "some risk"),
        ({"files": list("abcdefghi"), "edits_known": True}, "plan_execute_review", "9 files"),
        ({}, "plan_execute_review", "not known"),
        ({"files": ["a"], "needs_exploration": True}, "plan_execute_review", "explored"),
        ({"files": ["a"], "risk": "high"}, "plan_execute_review", "risk is high"),
        ({"files": ["a"], "has_dependencies": True}, "plan_execute_review", "other Works"),
        ({"changes_files": False}, "explore", "changes no file"),
    ],
)
def test_the_assessment_recommends_a_workflow_with_its_reasons(box, facts, workflow, reason):
    answer = box.post("assess/", 200, **facts)

    assert (answer["workflow"], reason in " ".join(answer["reasons"])) == (workflow, True)
