"""A check that names its JUnit report is judged test by test, against the base."""

import pytest

from tests.support.samples.calculator import ADD, BROKEN, BY_TEST, CODE, FILES, HALF, TESTS, changing
from tests.support.script import implement, shell

NO_HALF = CODE.replace("a / 2", "a")


def report_of(**outcomes):
    cases = "".join(f'<testcase name="{name}">{inner}</testcase>' for name, inner in outcomes.items())
    return f"<testsuite>{cases}</testsuite>"


def test_a_new_failure_in_a_red_check_goes_back_by_name_and_the_old_one_can_be_accepted(box, repo):
    signed_in = box.sign_in()
    repo.commit(FILES | {"calc.py": NO_HALF})
    project = box.project(repo, checks=[BY_TEST])
    agent = box.agent(changing({"calc.py": BROKEN.replace("a / 2", "a")}), changing({"calc.py": NO_HALF + "# Same.\n"}))
    work = box.work(project, executor=agent)

    assert HALF in work.waits("red_on_base")

    assert work.list("decisions")[0]["text"].endswith(f"unit\nNewly failing: {ADD}")
    handoff = work.prompts(agent)[1]
    assert (
        handoff.index(f"Newly failing: {ADD}\n") < handoff.index("assert -1 == 3") < handoff.index(f"Failing: {HALF}")
    )
    assert ("The end of its output" in handoff, f"- Newly failing (1): {ADD}" in handoff) == (False, True)
    assert "Accept these tests as known" in signed_in.get(f"/works/{work.id}/").text
    assert work.do("accept-failures")["status"] == "completed"
    assert box.get(f"projects/{project}/")["known_failures"] == {"unit": [HALF]}
    assert HALF in signed_in.get(f"/projects/{project}/").text
    work.merge()
    work.do("accept-failures", 409)

    later = box.work(project, executor=box.agent(implement()))
    assert (later.completes()["round"], later.list("checks")[0]["status"]) == (1, "known_failures")

    fix = box.work(project, executor=box.agent(changing({"calc.py": CODE})))
    assert fix.completes()["tests"] == {"broken": [], "fixed": [HALF], "added": [], "removed": [], "flaky": []}
    assert box.get(f"projects/{project}/")["known_failures"] == {"unit": [HALF]}
    fix.merge()
    assert box.get(f"projects/{project}/")["known_failures"] == {}
    # The first base ran once, and a merge's run stood for the next.
    assert len(box.all(f"projects/{project}/checks/")) == 1


def test_a_new_test_is_tried_on_the_bases_code(box, repo):
    repo.commit(FILES)
    tests = (
        f"{TESTS}\n\ndef test_text():\n    assert add('1', 2) == 3\n\n\ndef test_zero():\n    assert not add(0, 0)\n"
    )
    turn = changing({"calc.py": CODE.replace("a + b", "int(a) + b"), "tests/test_calc.py": tests})
    work = box.work(box.project(repo, checks=[BY_TEST]), executor=box.agent(shell("make test") + turn))

    done = work.completes()

    text, zero = "tests.test_calc::test_text", "tests.test_calc::test_zero"
    assert (done["concerns"], done["tests"]["added"], done["test_counts"]["passed"]) == ([], [text, zero], 4)
    proof = done["proof"]
    assert (proof["verdict"], proof["fails_before"], proof["passes_without"]) == ("fails_before", [text], [zero])
    assert (work.changed_files(), len(work.list("checks"))) == (["calc.py", "tests/test_calc.py"], 1)


@pytest.mark.exhaustive
@pytest.mark.parametrize("body", ["pytest.skip()", "pytest.importorskip('extra')"])
def test_a_new_test_that_is_skipped_on_the_base_proves_nothing(box, repo, body):
    repo.commit(FILES)
    turn = changing({"extra.py": "", "tests/test_new.py": f"import pytest\ndef test_new(): {body}\n"})

    assert (
        box.work(box.project(repo, checks=[BY_TEST]), executor=box.agent(turn)).completes()["proof"]["verdict"]
        == "unknown"
    )


def test_two_works_that_start_together_share_one_run_on_the_base(box, repo):
    command = f"sleep 1; echo '{report_of(a='')}' > junit.xml"
    project = box.project(repo, checks=[{"name": "unit", "command": command, "junit": "junit.xml"}])
    works = [box.work(project, executor=box.agent(implement())) for _ in range(2)]

    assert [work.completes()["test_counts"]["passed"] for work in works] == [1, 1]
    assert len(box.all(f"projects/{project}/checks/")) == 1


def test_a_test_that_is_named_by_its_absolute_path_is_the_same_on_the_base(box, repo):
    command = """echo "<testsuite><testcase name='$PWD/test/a.js'/></testsuite>" > junit.xml"""
    project = box.project(repo, checks=[{"name": "unit", "command": command, "junit": "junit.xml"}])

    done = box.work(project, executor=box.agent(implement())).completes()

    assert (done["concerns"], done["tests"]["added"], done["test_counts"]["passed"]) == ([], [], 1)


def test_a_failure_that_passes_on_the_same_commit_is_flaky_and_costs_no_round(box, repo):
    repo.commit({"red.xml": report_of(a="<failure/>", b=""), "green.xml": report_of(a="", b="")})
    command = "if [ -e ~/ran ]; then cp green.xml out.xml; else touch ~/ran; cp red.xml out.xml; exit 1; fi"
    project = box.project(repo, checks=[{"name": "unit", "command": command, "junit": "*t.xml", "retries": 2}])
    work = box.work(project, executor=box.agent(implement()))

    done = work.completes()

    (run,) = work.list("checks")
    assert (done["round"], done["tests"]["flaky"], run["status"], run["flaky"]) == (1, ["a"], "passed", True)
    assert "Flaky in the last 30 days" in box.sign_in().get(f"/projects/{project}/").text


def test_a_retry_does_not_see_what_the_failed_try_changed(box, repo):
    check = {"name": "fixer", "command": "test -e fixed || { touch fixed; exit 1; }", "retries": 1}
    work = box.work(repo, executor=box.agent(implement()), checks=[check], max_rounds=1)

    work.waits("round_limit")

    assert work.artifacts("check_report")[0].count("Retry 1 of 1") == 1


def test_a_bad_report_is_named_and_the_exit_code_decides(box, repo):
    repo.commit({"old.xml": report_of(a="")})
    commands = {
        "missing": ("true", "old.xml"),
        "empty": ("touch a.xml", "a.xml"),
        "too large": ("truncate -s 40M b.xml", "b.xml"),
        "malformed": ("echo '<testsuite>' > c.xml", "c.xml"),
        "missing:": ("ln -sf old.xml d.xml", "d.xml"),
    }
    checks = [{"name": name, "command": command, "junit": path} for name, (command, path) in commands.items()]
    work = box.work(box.project(repo, checks=checks), executor=box.agent(implement()))

    done = work.completes()

    assert (done["verified"], done["tests"], done["concerns"]) == (True, None, [])
    shown = (
        box.sign_in().get(f"/works/{work.id}/").text.partition('id="checks"')[2],
        box.cli("work", "show", work.id).stdout,
    )
    for run in work.list("checks"):
        problem = f"{commands[run['name']][1]} is {run['name']}"
        assert [problem in text for text in (run["detail"], *shown)] == [True] * 3


@pytest.mark.no_worker
def test_a_report_must_lie_in_the_worktree(box, repo):
    for path in ("/tmp/junit.xml", "../junit.xml", ".", "a**/b.xml"):
        refused = box.post("projects/", 400, path=str(repo.path), checks=[BY_TEST | {"junit": path}])
        assert "junit" in str(refused)
