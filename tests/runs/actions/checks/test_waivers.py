from tests.support.script import implement, report, until_released

GREEN = {"name": "unit", "command": "test ! -f bad.txt"}


def test_a_recheck_runs_only_that_check_and_keeps_the_review(box, repo):
    checks = [GREEN, {"name": "lint", "command": "true"}, {"name": "docs", "command": "false", "paths": ["docs/"]}]
    roles = {"planner": box.agent(report("planned")), "reviewer": box.agent(report("approved"))}
    work = box.work(box.project(repo, checks=checks), executor=box.agent(implement()), **roles)
    work.completes()

    work.do("recheck", check="lint")

    assert work.completes()["result"]["reviewed"]
    assert ([run["name"] for run in work.list("checks")], len(work.attempts())) == (["unit", "lint", "lint"], 3)
    assert [check["skipped"] for check in work.read("state/")["checks"]] == ["", "", "not affected"]
    assert "It has: unit, lint" in work.do("recheck", 400, check="docs")["detail"]


def test_a_waived_review_ends_its_reviewer_and_vouches_for_nothing(box, repo):
    roles = {"planner": box.agent(report("planned")), "reviewer": box.agent(until_released())}
    work = box.work(repo, executor=box.agent(implement()), merge_when_green=True, **roles).hangs(2)

    work.do("waive", review=True)

    done = work.completes()
    assert (done["verified"], done["result"]["waived"], done["integration"]) == (False, ["the review"], None)
    assert work.attempts("status")[-1] == "cancelled"


def test_waiving_the_review_does_not_excuse_files_outside_the_allowed_paths(box, repo):
    roles = {"planner": box.agent(report("planned")), "reviewer": box.agent(report("approved"))}
    work = box.work(repo, executor=box.agent(implement()), allowed_paths=["docs/"], max_rounds=1, **roles)
    work.waits("round_limit")

    assert "put back: new.txt" in work.do("waive", 409, review=True)["detail"]
