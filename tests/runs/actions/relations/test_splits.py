"""One big task for several agents."""

import pytest

from tests.support.script import end_turn, error, hang, implement, python, report, report_text, say, update, write
from tests.support.waiting import eventually
from works.workflows.report import InvalidReport, validate_report


def planning(*tasks, **fields):
    return say("Share the name `total`.") + report("planned", tasks=list(tasks), **fields)


def split(box, project, tasks, executor, **fields):
    agents = {
        "planner": box.agent(planning(*tasks, decisions=["Use cents."])),
        "reviewer": box.agent(report("approved")),
    }
    work = box.work(project, workflow="split", objective="Build the bill", executor=executor, **agents | fields)
    work.waits("plan_approval")
    return work


def children_of(work):
    return [work.box.handle(each["id"]) for each in work.box.all("works/", parent=work.id)[::-1]]


def by_task(**runs):
    """One agent for all tasks, which takes the steps that are named after its branch."""
    return python(
        f"branch = subprocess.check_output(['git', 'branch', '--show-current'], text=True).strip()\n"
        f"for step in {runs!r}[branch.rpartition('-')[2]]: perform(step)"
    )


@pytest.mark.quick
def test_three_tasks_land_despite_a_failover_and_a_conflict_and_the_target_gets_one_merge(box, repo):
    mends = python(
        "text = Path('shared.txt').read_text() if Path('shared.txt').exists() else ''\n"
        "Path('shared.txt').write_text('left and right\\n' if '<<<<' in text else branch[-5:])"
    )
    left, right = (mends + write(f"{name}.txt") + report("implemented") for name in ("left", "right"))
    last = python("Path('last.txt').write_text(Path('shared.txt').read_text())") + report("implemented")
    executor = box.agent(by_task(left=left, right=write("half.txt") + error("Unauthorized", code=401), last=last))
    fallback = box.agent(by_task(right=right))
    project = box.project(repo, checks=[{"name": "readme", "command": "test -f README.md"}])
    proposal = [{"objective": "Do left"}, {"objective": "Do wrong"}]
    whole = {"name": "whole", "command": "cat left.txt right.txt last.txt"}
    work = split(box, project, proposal, executor, fallbacks={"executor": [fallback]}, checks=[whole])
    before = repo.git("rev-parse", "main")
    assert [task["objective"] for task in work["tasks"]] == ["Do left", "Do wrong"]
    tasks = [proposal[0], {"objective": "Do right"}, {"objective": "Do last", "depends_on": [0, 1]}]

    work.do("accept", tasks=tasks)

    done = work.reaches("completed", timeout=180)
    children = children_of(work)
    assert [child["standing"]["text"] for child in children] == ["Landed"] * 3
    assert {child["portfolio"] for child in children} == {done["portfolio"]}
    assert children[1].attempts("profile")[:2] == [executor, fallback]
    assert sum("conflicts with" in each["text"] for child in children for each in child.list("decisions")) == 1
    assert (work.attempts("role"), done["verified"], repo.git("rev-parse", "main")) == (
        ["planner", "reviewer"],
        True,
        before,
    )
    assert "outside_change" not in [each["kind"] for each in work.list("decisions")]
    told = children[2].artifacts("prompt")[0]
    assert all(
        words in told for words in ("Build the bill", "Share the name `total`.", "Use cents.", "Do left (landed)")
    )

    work.merge()

    assert repo.git("rev-parse", "main^") == before
    assert repo.files("main") >= {"left.txt", "right.txt", "half.txt", "last.txt"}
    assert repo.show("main", "last.txt") == "left and right"
    assert repo.git("log", "-1", "--format=%B").startswith("Build the bill\n\n- Do left\n- Do right\n- Do last\n")
    assert box.get(f"portfolios/{done['portfolio']}/")["status"] == "done"


def test_stopping_starting_and_cancelling_reach_the_tasks(box, repo):
    work = split(box, repo, ["One", {"objective": "Two", "depends_on": 0}], box.agent(write("half.txt") + hang()))
    work.do("accept")
    first, second = children_of(work)
    first.hangs()
    assert "Its tasks are landing" in work.do("rewind", 409, attempt="1")["detail"]

    work.do("stop")
    assert [child.reaches("stopped")["status"] for child in (first, second)] == ["stopped"] * 2
    work.do("start")
    first.hangs(1)
    assert (second["status"], work["standing"]["text"]) == ("queued", "Waiting for its tasks")
    work.do("cancel")

    assert "half.txt" in repo.files(first.reaches("cancelled")["head_sha"])
    assert (second["status"], work["status"]) == ("cancelled", "cancelled")


def test_a_task_with_a_concern_waits_for_a_person_and_one_that_is_superseded_is_replaced_on_the_branch(box, repo):
    skips = box.agent(report("approved"))
    executor = box.agent(by_task(one=implement("one.txt"), two=report("failed", "No idea.")))
    work = split(box, repo, [{"objective": "Do one", "criteria": ["It is new"]}, "Do two"], executor, reviewer=skips)
    work.do("accept")
    one, two = children_of(work)
    assert [each["kind"] for each in one.completes()["concerns"]] == ["not_judged"]
    eventually(lambda: work["reason"] == "dependency_failed")
    assert one["integration"] is None

    one.merge()
    box.work(work["project"], executor=box.agent(implement("two.txt")), supersedes=two.id).merge()

    assert repo.files(work.completes()["head_sha"]) == {"README.md", "one.txt", "two.txt"}
    assert repo.files("main") == {"README.md"}


def test_the_parents_budget_counts_its_tasks_and_a_message_reaches_its_executor(box, repo):
    spends = update("usage_update", used=1, size=9, cost={"amount": 2, "currency": "USD"})
    first = python(
        "if not Path('half.txt').exists(): [perform(step) for step in %r]" % (write("half.txt") + spends + hang())
    )
    executor = box.agent(by_task(one=first + implement(), bill=implement("asked.txt")))
    work = split(box, repo, ["Do one"], executor, limits={"cost_usd": 1})
    work.do("accept")
    (task,) = children_of(work)
    assert "The parent Work's budget" in task.waits("budget")

    work.do("message", text="Add asked.txt too.")
    work.do("limits", limits={"cost_usd": 10})

    eventually(lambda: work["status"] == "completed", 120, work.describe)
    assert work.changed_files() == ["asked.txt", "half.txt", "new.txt"]


def test_a_task_cannot_be_used_to_get_around_its_parent(box, repo):
    executor = box.agent(by_task(one=implement(), two=report("implemented")))
    work = split(box, repo, ["Do one", "Do two"], executor, merge_when_green=True)
    work.do("accept")
    _, idle = children_of(work)
    idle.waits("no_changes")
    outside = box.work(work["project"], executor=executor, depends_on=[idle.id], start=False)
    assert outside["depends_on"] == [work.id]
    assert "same split" in idle.do("supersede", 400, by=outside.id)["detail"]

    as_controller = {"Agentbox-As-Controller": "true"}
    box.request("POST", f"works/{idle.id}/prioritize/", 202, json={"priority": 0}, headers=as_controller)
    idle.do("accept")

    assert (work.completes()["merge_when_green"], work["integration"]) == (False, None)
    assert "no longer waits for its tasks" in idle.do("message", 409, text="One more thing.")["detail"]

    work.do("rewind", attempt="1")
    work.waits("plan_approval")
    assert "It changed new.txt" not in work.artifacts("prompt")[-1]


def test_a_cycle_gets_the_repair_prompt_and_a_person_cannot_accept_one(box, repo):
    cycle = [{"objective": "A", "depends_on": [1]}, {"objective": "B", "depends_on": [0]}]
    planner = box.agent(say(report_text("planned", tasks=cycle)) + end_turn() + planning("Do it all"))
    work = split(box, repo, [], box.agent(hang()), planner=planner)

    assert "form a cycle" in work.prompts(planner)[1]
    for tasks, problem in ((cycle, "form a cycle"), ([], "between 1 and 20"), (cycle[:1], "numbered from 0 to 0")):
        assert problem in str(work.do("accept", 400, tasks=tasks)["fields"]["tasks"])
    assert (work["reason"], children_of(work)) == ("plan_approval", [])


@pytest.mark.parametrize(
    "tasks",
    [
        None,
        [],
        "none",
        [{"objective": " "}],
        [{"objective": "A", "depends_on": [0]}],
        [{"objective": "A", "paths": "../x"}],
    ],
)
def test_a_proposal_that_cannot_run_is_no_report_of_a_split_but_harms_no_other_plan(tasks):
    given = {"outcome": "planned", "summary": "Done.", "tasks": tasks}

    with pytest.raises(InvalidReport, match="tasks"):
        validate_report(given, role="planner", criteria_count=0, splits=True)
    assert validate_report(given, role="planner", criteria_count=0).tasks == []


def test_tasks_are_read_as_models_write_them():
    tasks = ["A", {"title": "B", "description": "More.", "dependsOn": "0", "paths": "./src/", "criteria": "It works"}]

    read = validate_report(
        {"outcome": "planned", "summary": "Two.", "tasks": tasks}, role="planner", criteria_count=0, splits=True
    )

    assert read.model_dump()["tasks"][1] == {
        "objective": "B\n\nMore.",
        "criteria": ["It works"],
        "allowed_paths": ["src/"],
        "depends_on": [0],
    }
