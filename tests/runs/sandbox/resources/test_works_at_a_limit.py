"""What becomes of a Work, and of the other kinds of Job, when a command passes its Project's `resources`."""

import re

import pytest

from tests.support.samples.runaways import eat, fill, fork
from tests.support.script import hang, implement, report, shell, until_released, write
from tests.support.waiting import eventually

SMALL = {"memory_mb": 100, "processes": 40, "disk_mb": 20}


def test_three_runaways_are_stopped_while_a_work_beside_them_completes(live_box, repo):
    box, browser = live_box, live_box.sign_in()
    project, spare = box.project(repo, resources=SMALL, max_agents=4), box.agent(implement())
    bystander = box.work(project, executor=box.agent(until_released() + implement())).hangs()
    commands = {"memory_mb": eat(200), "processes": fork(200), "disk_mb": fill("huge.bin", 60)}
    works = {
        setting: box.work(
            project,
            executor=box.agent(write("kept.txt") + shell(command) + hang(), report("implemented")),
            fallbacks={"executor": [spare]},
        )
        for setting, command in commands.items()
    }

    for setting, work in works.items():
        assert browser.get("/").status_code == 200
        waiting = work.reaches("waiting", "resources")
        figure = int(re.search(r"\d+", waiting["reason_detail"])[0])
        assert figure >= SMALL[setting]
        assert f"the Project's resources.{setting} is {SMALL[setting]}." in waiting["reason_detail"]
        assert waiting["next_step"] == {"code": "retry", "text": "Raise the limit, then retry"}
        assert work.attempts("status", "failure_cause") == [("failed", "resources")]
        assert repo.files(waiting["head_sha"]) == {"README.md", "kept.txt"}
    bystander.release()
    bystander.completes()
    (attempt,) = bystander.attempts()
    assert 0 < attempt["peak_memory_mb"] < 100
    assert attempt["cpu_s"] > 0
    assert attempt["limited_by"] in ("cgroup", "watcher")
    assert works["memory_mb"].attempts()[0]["peak_memory_mb"] >= 100
    page = box.sign_in().get(f"/works/{works['memory_mb'].id}/").text
    assert f"/projects/{project}/settings/#field-memory_mb" in page
    assert " s CPU" in page


def test_the_bulk_stays_out_of_the_repository_and_a_retry_goes_on(box, repo):
    # It reports at once, which must not let the files through.
    bulk = f"mkdir out; {fill('out/ignored', 12)}; {fill('README.md', 12)}; git init -q nested; {fill('nested/a', 12)}"
    first = write(".gitignore", "out\n") + shell(bulk) + report("implemented")
    agent = box.agent(first, shell(fill("out/ignored", 1)) + implement())
    work = box.work(box.project(repo, resources={"disk_mb": 20}), executor=agent)
    readme = repo.show("main", "README.md")

    waiting = work.reaches("waiting", "resources")

    (kept,) = (work.folder / "set-aside").iterdir()
    assert f"kept in {kept} until" in waiting["reason_detail"]
    assert (kept / "README.md").stat().st_size > 8 << 20
    assert (work.folder / "tree/out/ignored").exists()
    work.do("retry")
    head = work.completes()["head_sha"]
    assert repo.files(head) - {"nested/a"} == {"README.md", ".gitignore", "new.txt"}
    assert repo.show(head, "README.md") == readme
    assert "resources.disk_mb is 20" in work.prompts(agent)[-1]
    work.clean_up()
    assert not kept.exists()


def test_a_stopped_check_costs_no_round_and_passes_under_a_higher_limit(box, repo):
    hungry = eat(150, then="time.sleep(0.6)")
    checks = [{"name": "tests", "command": hungry, "retries": 2}]
    project = box.project(repo, resources={"memory_mb": 100}, checks=checks)
    work = box.work(project, executor=box.agent(implement()), max_rounds=1)

    assert "The check tests was stopped. It " in work.waits("resources")

    assert box.sql("SELECT status FROM works_checkrun WHERE project_id = ?", project) == [("cancelled",)]
    box.cli("project", "set", 'resources={"memory_mb": 400}', "--project", project)
    work.do("retry")
    assert work.completes()["round"] == 1
    assert work.attempts("status") == ["finished"]
    passed = work.list("checks")[-1]
    assert (passed["status"], passed["peak_memory_mb"] >= 150, passed["cpu_s"] > 0) == ("passed", True, True)


@pytest.mark.exhaustive
def test_a_message_has_the_executor_fix_what_stopped_a_check(box, repo):
    checks = [{"name": "tests", "command": f"test -e fixed || {eat(200)}"}]
    agent = box.agent(implement(), implement("fixed"))
    work = box.work(box.project(repo, resources=SMALL, checks=checks), executor=agent)
    work.waits("resources")

    work.do("message", text="Find the leak.")

    work.completes()
    assert "resources.memory_mb is 100" in work.prompts(agent)[-1]


@pytest.mark.exhaustive
def test_an_answer_fails_at_a_limit_and_the_work_stays_as_it_was(box, repo):
    work = box.work(box.project(repo, resources=SMALL), executor=box.agent(implement()))
    work.completes()

    job = work.do("ask", text="Why?", profile=box.agent(shell(eat(200))))["job"]

    assert "resources.memory_mb" in box.ended_job(job)["reason"]
    assert (work["status"], work.attempts("failure_cause")) == ("completed", [None, "resources"])


def test_setup_waits_at_a_limit_and_a_run_on_demand_fails_with_it(box, repo):
    project = box.project(repo, resources=SMALL, setup_command=fork(100), checks=[{"name": "ok", "command": "true"}])
    work = box.work(project, executor=box.agent(implement()))

    assert "setup command was stopped. It ran " in work.waits("resources")

    assert work.attempts() == []
    assert "resources.processes is 40" in box.cli("project", "run", "ok", "--project", project, check=False).stderr


@pytest.mark.exhaustive
def test_a_work_that_fixes_a_runaway_is_not_held_up_by_its_base(box, repo):
    checks = [{"name": "tests", "command": f"test -e fixed || {eat(200)}"}]
    agent = box.agent(write("tests/test_new.py", "def test_it(): assert 1\n") + implement("fixed"))
    work = box.work(box.project(repo, resources=SMALL, checks=checks), executor=agent)

    assert "they pass a resource limit there" in str(work.completes())


@pytest.mark.exhaustive
def test_a_merge_is_blocked_and_a_preview_ends(box, repo):
    checks = [{"name": "slow", "command": eat(200), "stage": "integration"}]
    project = box.project(repo, resources=SMALL, checks=checks, preview_command=eat(200))
    work = box.work(project, executor=box.agent(implement()))
    work.completes()

    work.do("start-preview")
    eventually(lambda: "resources.memory_mb" in str(work.read("preview/")))
    assert "resources.memory_mb" in work.merge("blocked")["detail"]


@pytest.mark.exhaustive
def test_a_stopped_formatter_leaves_the_agents_files(box, repo):
    project = box.project(repo, resources=SMALL, format_command=f"echo half > new.txt; {eat(200)}")
    work = box.work(project, executor=box.agent(implement()))

    assert repo.show(work.completes()["head_sha"], "new.txt") == "new"
    assert "resources.memory_mb" in work.events(kind="notice")[-1]["text"]


@pytest.mark.no_worker
@pytest.mark.parametrize("resources", [{"memory": 1}, {"memory_mb": 0}, {"cpus": 0}, {"disk_mb": "much"}, [1]])
def test_bad_limits_are_refused(box, repo, resources):
    project = box.project(repo, resources={"cpus": 1.5, "processes": None})

    assert "resources" in str(box.patch(f"projects/{project}/", 400, resources=resources)["fields"])
    assert box.get(f"projects/{project}/")["resources"] == {"cpus": 1.5}
