import pytest

from tests.support.repos import Repo
from tests.support.script import implement, report, shell
from works.git.merges.conflicts import tree_with_markers, with_conflict_markers
from works.git.merges.merging import merge_commits
from works.git.repository import Repository

LINES = "".join(f"line {n}\n" for n in range(20))


def diverged(repo, ours, theirs):
    """Runs each shell command on a branch of its own, and returns the two commits."""
    commits = []
    for name, command in (("ours", ours), ("theirs", theirs)):
        repo.git("switch", "--create", name, "main")
        repo.git("-c", f"alias.do=!{command}", "do")
        commits.append(repo.commit({}))
    return commits


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (r"printf '\0a' > logo", r"printf '\0b' > logo"),
        ("echo more >> d/a", "rm d/a"),
        ("mv d/a one", "mv d/a two"),
        ("mv d/a one", "rm d/a"),
        ("ln -s a link", "ln -s b link"),
        ("ln -s a link", "echo text > link"),
        ("echo file > x", "mkdir x; echo inside > x/y"),
        ("echo new > d/new", "mv d e"),
        ("echo new > d/new", "mkdir e f; mv d/a e; mv d/b f"),
        ("sed -i 1d lock", "echo more >> lock"),
        ("echo a >> wide", "echo b >> wide"),
    ],
)
def test_every_conflict_gets_markers(tmp_path, ours, theirs):
    rules = "lock -merge\nwide conflict-marker-size=20\n"
    files = {"d/a": LINES, "d/b": "b\n", "logo": b"\0", "lock": LINES.upper(), "wide": "w\n", ".gitattributes": rules}
    repo = Repo.create(tmp_path / "repo", files)
    repository, (head, tip) = Repository(repo.path / ".git"), diverged(repo, ours, theirs)

    merge = merge_commits(repository, ours=head, theirs=tip)

    marked = with_conflict_markers(
        repository, tree_with_markers(repository, merge, head=head, tip=tip), merge.conflicts
    )
    assert merge.conflicts
    assert sorted(marked) == (["MERGE_CONFLICT.txt"] if merge.conflicts == ["."] else sorted(merge.conflicts))


def test_a_built_in_driver_merges_as_in_the_users_git(repo):
    repo.commit({"docs/.gitattributes": "CHANGES merge=union\n", "docs/CHANGES": "old\n"})
    ours, theirs = diverged(repo, "echo ours >> docs/CHANGES", "echo theirs >> docs/CHANGES")

    merge = merge_commits(Repository(repo.path / ".git"), ours=ours, theirs=theirs)

    repo.git("switch", "ours")
    repo.git("merge", "theirs")
    assert (merge.conflicts, merge.tree) == ([], repo.git("rev-parse", "HEAD^{tree}"))


@pytest.mark.slow
def test_a_conflict_without_markers_needs_a_choice_and_shows_as_new(box, repo):
    repo.commit({"logo": b"\0old", "old name": "x\n"})
    edits = shell(r"printf '\0mine' > logo; echo more >> 'old name'") + report("implemented")
    choice = shell("""eval "$(sed -n 's/.*this branch has: //p' logo)"; rm 'old name'""") + report("implemented")
    agent = box.agent(edits, report("implemented"), choice)
    work = box.work(repo, executor=agent)
    work.completes()
    repo.git("rm", "old name")
    repo.commit({"logo": b"\0theirs"})
    assert "logo, old name" in work.merge("conflict")["detail"]

    work.do("send-back")

    work.completes()
    assert "Conflict markers are left in: logo, old name" in work.prompts(agent)[2]
    assert [file["path"] for file in work.read("diff/", since="authorised")["results"]] == ["logo", "old name"]
    work.merge()
    assert (repo.files("main"), (repo.path / "logo").read_bytes()) == ({"README.md", "logo"}, b"\0mine")


@pytest.mark.slow
@pytest.mark.parametrize("first", ["parent", "child", "by hand"])
def test_a_work_built_on_another_merges_after_a_squash(box, repo, first):
    project = box.project(repo)
    parent = box.work(project, executor=box.agent(implement("a", "parent\n")))
    child = box.work(project, executor=box.agent(implement("a", "child\n")), base=parent.completes()["branch"])
    child.completes()

    if first == "by hand":
        repo.git("merge", "--squash", parent["branch"])
        repo.commit({})
    for work in {"parent": (parent, child), "child": (child, parent), "by hand": (child,)}[first]:
        work.merge()

    assert repo.show("main", "a") == "child"


def test_a_file_that_git_moved_can_be_taken_back_from_its_placeholder(tmp_path):
    repo = Repo.create(tmp_path / "repo", {"old/a": LINES})
    repository, (head, tip) = Repository(repo.path / ".git"), diverged(repo, "echo mine > old/new", "mv old lib")
    tree = tree_with_markers(repository, merge_commits(repository, ours=head, theirs=tip), head=head, tip=tip)

    note = repo.show(tree, "lib/new")
    repo.git("-c", f"alias.do=!{note.partition('this branch has: ')[2].splitlines()[0]}", "do")

    assert ((repo.path / "lib/new").read_text(), "The target has no file" in note) == ("mine\n", True)


def test_a_conflict_in_an_lfs_pointer_gets_a_placeholder(tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:old\nsize 3\n"
    repo = Repo.create(tmp_path / "repo", {"logo": pointer})
    repository, (head, tip) = (
        Repository(repo.path / ".git"),
        diverged(repo, "sed -i s/old/a/ logo", "sed -i s/old/b/ logo"),
    )

    tree = tree_with_markers(repository, merge_commits(repository, ours=head, theirs=tip), head=head, tip=tip)

    assert repo.show(tree, "logo").startswith(f"<<<<<<< {head}\nThis text stands in")


@pytest.mark.parametrize("rule", ["f merge=mine", '"f"merge=mine'])
def test_no_merge_driver_of_the_users_runs(tmp_path, rule):
    repo = Repo.create(tmp_path / "repo", {"f": "old\n", ".gitattributes": f"{rule}\n"})
    repo.git("config", "merge.mine.driver", f"touch {tmp_path}/ran")
    ours, theirs = diverged(repo, "echo a > f", "echo b > f")

    merge = merge_commits(Repository(repo.path / ".git"), ours=ours, theirs=theirs)

    assert (merge.conflicts, (tmp_path / "ran").exists()) == (["f"], False)
