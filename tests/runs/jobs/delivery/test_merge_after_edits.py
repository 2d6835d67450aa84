from tests.support.script import implement, write

CHECKS = [{"name": "unit", "command": "test ! -f bad.txt"}]


def test_a_persons_edits_are_saved_as_theirs_and_checked_before_the_merge_with_their_message(box, repo):
    work = box.work(box.project(repo, checks=CHECKS), executor=box.agent(implement()))
    authorised, before = work.completes()["head_sha"], repo.git("rev-parse", "main")
    (work.tree / "mine.txt").write_text("by hand\n")

    job = box.ended_job(work.do("integrate", message="Add two files\n\nOne is mine.")["job"])

    done = work.completes()
    assert (job["status"], done["integration"], repo.git("rev-parse", "main")) == ("cancelled", None, before)
    assert [(d["kind"], d["actor"]) for d in work.list("decisions")] == [("outside_change", "a person")]
    assert [run["revision"] for run in work.list("checks")] == [authorised, done["head_sha"]]
    assert [file["path"] for file in work.read("diff/", since="authorised")["results"]] == ["mine.txt"]
    work.merge()
    assert repo.git("log", "-1", "--format=%B").startswith(f"Add two files\n\nOne is mine.\n\nAgentbox-Work: {work.id}")
    assert repo.show("main", "mine.txt") == "by hand"


def test_a_conflict_goes_back_by_itself_and_the_person_sees_only_what_is_new(box, repo):
    agent = box.agent(write("mine.txt") + implement("README.md", "Ours.\n"), implement("README.md", "Both.\n"))
    work = box.work(box.project(repo, checks=CHECKS, resolve_conflicts=True), executor=agent)
    authorised = work.completes()["head_sha"]
    theirs = repo.commit({"README.md": "Theirs.\n", "upstream.txt": ""})

    box.ended_job(work.do("integrate")["job"])

    done = work.completes()
    assert (done["authorised_sha"], done["integration"], repo.git("rev-parse", "main")) == (authorised, None, theirs)
    assert [file["path"] for file in work.read("diff/", since="authorised")["results"]] == ["README.md"]
    assert "+Both." in box.cli("work", "diff", work.id, "--since-authorised").stdout
    work.merge()
