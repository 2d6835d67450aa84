import pytest
from playwright.sync_api import expect

from tests.support.script import implement, report, say, write


def test_a_plan_is_commented_on_edited_and_accepted(box, repo, visit):
    planner = box.agent(say("1. Use a list.") + report("planned"), say("1. Use a set.") + report("planned"))
    executor = box.agent(implement())
    work = box.work(
        repo, planner=planner, executor=executor, reviewer=box.agent(report("approved")), plan_approval=True
    )
    page = visit(work)

    page.get_by_role("link", name="Read the plan").click()
    page.get_by_label("Comment on the plan").fill("A list is too slow.")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.locator(".attempt .status")).to_have_text(["Planned", "Planned"])
    page.get_by_role("link", name="Read the plan").click()
    page.get_by_text("What changed since version 1").click()
    expect(page.locator("mark")).to_have_text(["list", "set"])
    page.get_by_text("Edit it first").click()
    page.get_by_label("The plan, in Markdown").fill("1. Use a frozen set.")
    page.get_by_role("button", name="Accept the plan").click()

    expect(page.locator("#standing")).to_have_text("Passed review")
    assert "A list is too slow." in work.prompts(planner)[-1]
    assert "1. Use a frozen set." in work.prompts(executor)[0]
    page.get_by_role("link", name="Plan", exact=True).click()
    expect(page.locator(".versions a")).to_have_count(3)
    page.get_by_role("link", name="Version 1").click()
    expect(page.locator("article")).to_have_text("Use a list.")


@pytest.mark.exhaustive
def test_line_comments_outlive_a_reload_and_go_back_as_findings(box, repo, visit):
    repo.commit({"a.py": "limit = 1\nold = True\n"})
    agent = box.agent(write("b.py", "pass\n") + implement("a.py", "limit = 2\n"), implement("a.py", "limit = 3\n"))
    work = box.work(repo, executor=agent)
    work.completes()
    page, stale = visit(work), visit(work)
    for tab in (page, stale):
        tab.get_by_role("link", name="Changes", exact=True).click()
    first, second = page.locator("section.file").all()
    expect(first.locator("mark")).to_have_text(["1", "2"])

    first.get_by_role("button", name="Comment on line 1").click()
    page.keyboard.type("Make it three.")
    first.get_by_role("button", name="Comment on removed line 2").click()
    page.keyboard.type("Why is this gone?")
    for file in (first, second):
        file.get_by_label("Viewed").check()
    page.reload()
    first.get_by_label("Viewed").uncheck()
    expect(page.get_by_label("Your comment on line 1")).to_have_value("Make it three.")
    first.get_by_label("Viewed").check()
    page.get_by_role("button", name="Send to the Executor").click()

    expect(page.locator(".attempt .status")).to_have_text(["Implemented", "Implemented"])
    work.completes()
    findings = work.prompts(agent)[-1].partition("## Open findings")[2]
    assert "Make it three. (a.py:1)" in findings
    assert "Why is this gone? (on line 2 of the old file, which was removed)" in findings
    page.get_by_role("link", name="Changes", exact=True).click()
    expect(page.locator(".tree .is-viewed")).to_contain_text(["b.py"])
    expect(page.locator("#viewed-count")).to_have_text("1 of 2 viewed")
    expect(page.locator("#comments")).to_be_hidden()
    page.get_by_label("Whose changes").select_option(work.attempts("id")[1])
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator(".line code")).to_have_text(["limit = 2", "limit = 3"])

    expect(stale.locator("#newer")).to_be_visible()
    stale.get_by_role("button", name="Merge into main").click()
    expect(stale.get_by_role("alert")).to_contain_text("Look at it again first.")
    assert work["integration"] is None


@pytest.mark.parametrize(("workflow", "lanes"), [("quick", 3), ("plan_execute_review", 4)])
def test_each_role_has_a_lane_of_the_same_width_in_the_provenance(box, repo, visit, workflow, lanes):
    approving = box.agent(report("approved"))
    roles = {"planner": box.agent(report("planned")), "reviewer": approving} if lanes == 4 else {}
    reviews = [{"name": "security", "profile": approving}]
    work = box.work(repo, workflow=workflow, executor=box.agent(implement()), reviews=reviews, **roles)
    work.completes()
    page = visit(work)

    page.get_by_role("link", name="Provenance").click()

    names = page.locator(".lane-names span")
    expect(names).to_have_count(lanes)
    boxes = [each.bounding_box() for each in names.all()]
    assert (len({each["y"] for each in boxes}), len({round(each["width"]) for each in boxes})) == (1, 1)
