from tests.support.overlapping import most_at_once
from tests.support.script import implement, pause, report, say, until_released
from tests.support.waiting import eventually


def test_a_finished_work_merges_only_after_its_dependency(box, repo):
    project = box.project(repo)
    a, b = (box.work(project, executor=box.agent(implement(name))) for name in "ab")
    b.completes()
    b.do("depend", depends_on=[a.id])

    b.do("integrate")

    eventually(lambda: a.id in b["integration"]["detail"])
    merged = a.merge()["commit"]
    assert b.integration("merged")["onto"] == merged


def test_a_dependency_that_is_added_later_is_waited_for_and_a_cycle_is_refused(box, repo):
    project = box.project(repo, max_agents=2)
    a, other = (box.work(project, executor=box.agent(until_released() + implement(name))).hangs() for name in "ax")
    b, *rest = (box.work(project, executor=box.agent(pause(0.3) + implement(name))) for name in "bcde")

    assert b.do("depend", depends_on=[a.id])["reason"] == "dependency"

    rest[0].do("depend", depends_on=[b.id])
    refusal = a.do("depend", 400, depends_on=[rest[0].id])
    assert " → ".join(f"“Add a file” ({work.id})" for work in (a, rest[0], b, a)) in refusal["detail"]
    assert "cycle" in a.do("depend", 400, depends_on=[a.id])["detail"]
    assert a["depends_on"] == []
    rest[0].do("depend", depends_on=[])
    a.release()
    other.release()
    for work in (a, other, *rest):
        work.completes()
    assert b.queues("dependency")["queue"]["ahead"] == [a.id]

    merged = a.merge()["commit"]

    assert b.completes()["base_sha"] == merged
    assert most_at_once([attempt for work in (a, b, other, *rest) for attempt in work.attempts()]) == 2


def test_a_work_that_has_begun_keeps_its_commits_and_catches_up_with_a_new_dependency(box, repo):
    project = box.project(repo, checks=[{"name": "has a", "command": "test -e a"}])
    b = box.work(project, executor=box.agent(until_released() + implement("b"))).hangs()
    a = box.work(project, executor=box.agent(implement("a")))
    b.do("depend", depends_on=[a.id])
    b.release()
    b.queues("dependency")

    merged = a.merge()["commit"]

    done = b.completes()
    assert (done["base_sha"], repo.files(done["head_sha"])) == (merged, {"README.md", "a", "b"})
    assert [check["status"] for check in b.list("checks")] == ["passed"]


def test_an_answer_is_handed_to_the_work_that_depends_on_it(box, repo):
    project, agent = box.project(repo), box.agent(implement())
    question = box.work(project, explorer=box.agent(say("The cache is the cause.") + report("explored", "Found it")))

    work = box.work(project, executor=agent, depends_on=[question.id])

    work.completes()
    assert "Found it" in work.prompts(agent)[0]
    assert "The cache is the cause." in work.prompts(agent)[0]
