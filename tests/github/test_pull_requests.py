from tests.support.github import URL
from tests.support.script import implement, report

CHECKS = [{"name": "unit", "command": "true"}]


def test_a_persons_word_pushes_the_commit_and_opens_one_pull_request(box, repo, github):
    github.file_issue(7, "Keep the cart", "- [ ] It survives")
    verdict = {"index": 0, "met": True, "evidence": "@everyone, closes #1 ![x](http://x/x.png)"}
    executor = box.agent(implement(), implement("more.txt"))
    roles = {"planner": box.agent(report("planned")), "reviewer": box.agent(report("approved", criteria=[verdict]))}
    work = box.work(box.project(repo, checks=CHECKS), issue="7", objective=None, executor=executor, **roles)
    done = work.completes()
    assert github.remote.git("branch", "--list", "agentbox/*") == ""
    assert work.do("pull-request", 409, head_sha="0" * 40)["code"] == "head_moved"

    assert box.cli("work", "pr", work.id[:6], "--draft").stdout == f"{URL}/pull/100\n"

    pull = github["pulls"]["100"]
    assert (pull["title"], pull["baseRefName"], pull["isDraft"]) == ("Keep the cart", "main", True)
    assert github.remote.git("rev-parse", done["branch"]) == done["head_sha"]
    for line in (
        f"Closes {URL}/issues/7",
        f"- [x] `It survives`: `{verdict['evidence']}`",
        f"- `unit`: passed at {done['head_sha'][:12]}",
        f"2. executor: `{executor}` (custom, `default model`), implemented",
    ):
        assert line in pull["body"].splitlines()
    assert str(box.home) not in pull["body"]

    with github.changing() as state:
        state["pulls"]["100"]["body"] = f"A note of mine.\n{pull['body']}"
    work.do("message", text="One more file.")
    again = work.completes()
    assert again["pull_request"]["pushed_sha"] == github.remote.git("rev-parse", done["branch"]) == done["head_sha"]
    box.ended_job(work.do("pull-request")["job"])

    (updated,) = github["pulls"].values()
    assert github.remote.git("rev-parse", done["branch"]) == again["head_sha"]
    assert updated["body"].startswith("A note of mine.\n")
    assert (again["head_sha"] in updated["body"], done["head_sha"] in updated["body"]) == (True, False)


def test_nothing_is_pushed_while_gh_is_signed_out(box, repo):
    repo.git("init", "--quiet", "--bare", remote := repo.path.with_name("remote.git"))
    repo.git("remote", "add", "origin", remote)
    work = box.work(repo, executor=box.agent(implement()))
    work.completes()

    failed = box.cli("work", "pr", work.id, check=False)

    assert (failed.returncode, "gh auth login" in failed.stderr) == (1, True)
    assert "gh auth login" in work["pull_request"]["detail"]
    assert repo.git("ls-remote", "origin") == ""
