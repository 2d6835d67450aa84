"""The tasks of a split, and further candidates, take their Profiles from the Work that they come from."""

from tests.support.script import error, hang, implement, report


def test_a_split_can_be_accepted_after_a_planner_that_ran_out_of_quota_was_deleted(box, repo):
    first = box.agent(error("429 Too Many Requests. Try again in 3h."))
    second = box.agent(report("planned", tasks=[{"objective": "Do it"}]))
    roles = {"planner": first, "executor": box.agent(hang()), "reviewer": box.agent(report("approved"))}
    work = box.work(repo, workflow="split", fallbacks={"planner": [second]}, **roles)
    work.waits("plan_approval")
    box.request("DELETE", f"profiles/{first}/", 204)

    work.do("accept")

    assert [task["objective"] for task in box.all("works/", parent=work.id)] == ["Do it"]


def test_a_completed_work_can_be_compared_after_profiles_that_it_did_not_use_were_deleted(box, repo):
    gone, spare, replaced = (box.agent(hang()) for _ in range(3))
    reviewer = box.agent(report("approved"))
    work = box.work(
        repo,
        executor=box.agent(implement()),
        fallbacks={"executor": [gone, spare]},
        escalation={"executor": [gone, spare]},
        reviews=[{"name": "security", "profile": replaced}],
        start=False,
    )
    work.do("replace", role="security", profile=reviewer)
    work.do("start")
    work.completes()
    for name in (gone, replaced):
        box.request("DELETE", f"profiles/{name}/", 204)

    work.do("compare", executors=[box.agent(hang())])

    (rival,) = (box.handle(each["id"]) for each in box.all("works/") if each["id"] != work.id)
    executor, security = rival["bindings"]["executor"], rival["bindings"]["security"]
    assert (executor["fallbacks"], executor["escalation"], security["profile"]) == ([spare], [spare], reviewer)
