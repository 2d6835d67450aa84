import shlex

import pytest
from playwright.sync_api import expect

from tests.support.script import ask, hang, implement, pause, report, say, shell, until_released, write
from tests.support.work import WorkHandle

pytestmark = pytest.mark.slow


def test_from_the_printed_link_to_a_merged_work(own_box, repo, tabs):
    box = own_box().up()
    steps = (
        until_released()
        + say(" Now more.")
        + ask("touch approved.txt", then=write("approved.txt"))
        + report("implemented", "All set.")
    )
    page = tabs(box.link)

    page.get_by_role("link", name="Add a repository").click()
    page.get_by_label("Repository").fill(str(repo.path.parent))
    page.get_by_label("Checks").fill("test -f approved.txt\n")
    page.get_by_role("button", name="Add repository").click()
    expect(page.get_by_role("alert")).to_contain_text("is not a Git repository")
    expect(page.get_by_label("Checks")).to_have_value("test -f approved.txt\n")
    page.get_by_label("Repository").fill(str(repo.path))
    page.get_by_role("button", name="Add repository").click()

    page.get_by_role("link", name="Add an agent").click()
    page.get_by_label("Name", exact=True).fill("scripted")
    page.get_by_label("Agent", exact=True).select_option("custom")
    page.get_by_text("More options").click()
    page.get_by_label("Command").fill(shlex.join(box.agent_command("scripted", steps)))
    page.get_by_role("button", name="Add agent").click()

    page.get_by_role("link", name="Create a Work").click()
    page.get_by_label("Objective").fill("Add the approved file")
    page.get_by_label("Acceptance criteria").fill("- [ ] It exists\n\n- It is approved\n")
    page.get_by_label("Workflow").select_option("quick")
    page.get_by_role("button", name="Start Work").click()

    expect(page.locator(".events")).to_have_text("Hanging.")
    work = WorkHandle(box, page.url.split("/")[-2])
    work.release()
    expect(page.locator(".events")).to_have_text("Hanging. Now more.")
    expect(page.locator("form.attention pre")).to_have_text("touch approved.txt")
    page.get_by_role("button", name="Allow", exact=True).click()

    expect(page.locator(".heading .status")).to_have_text("Completed")
    page.get_by_role("button", name="Merge into main").click()
    expect(page.locator(".heading .status")).to_have_text("Merged")
    assert (repo.path / "approved.txt").exists()
    assert (work["criteria"], work.approvals()[0]["answered_by"]) == (["It exists", "It is approved"], "owner")
    page.get_by_role("link", name="Agents").click()
    page.get_by_role("button", name="Test scripted").click()
    expect(page.get_by_text("scripted 1.0 opened a session.")).to_be_visible()


def test_11_two_tabs_opened_later_both_show_a_request_and_the_slower_is_told_the_answer(box, repo, visit):
    work = box.work(repo, executor=box.agent(ask() + hang()))
    work.approval()
    quick, slow = visit(work), visit(work)
    for tab in (quick, slow):
        expect(tab.get_by_role("button", name="Allow", exact=True)).to_be_visible()
    # The slower tab has not heard the news yet.
    slow.route(slow.url, lambda route: route.fulfill(status=204))

    quick.get_by_role("button", name="Allow", exact=True).click()
    slow.get_by_role("button", name="Deny").click()

    expect(slow.get_by_role("alert")).to_have_text("This request was already allowed by owner.")
    expect(quick.get_by_text("Allowed by owner: make deploy")).to_be_visible()


def test_13_the_page_says_how_long_an_agent_has_been_silent_and_stop_works(box, repo, visit):
    work = box.work(repo, executor=box.agent(hang())).hangs()
    page = visit(work)

    expect(page.locator("[data-silence]")).to_contain_text("Silent for")
    page.get_by_role("button", name="Stop").click()

    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    expect(page.locator("[data-silence]")).to_have_count(0)


def test_a_profile_is_replaced_from_the_page_and_an_update_keeps_a_half_typed_message(box, repo, visit):
    successor = box.agent(until_released() + implement())
    work = box.work(repo, executor=box.agent(write("half.txt") + hang())).hangs()
    page = visit(work)

    page.get_by_label("Executor", exact=True).select_option(successor)
    page.get_by_role("button", name="Replace the executor").click()
    expect(page.locator(".attempt .status")).to_have_text(["Replaced", "Running"])
    page.get_by_label("Message").press_sequentially("Half a tho")
    work.release()

    expect(page.locator(".heading .status")).to_have_text("Completed, unverified")
    page.keyboard.type("ught")
    expect(page.get_by_label("Message")).to_have_value("Half a thought")
    expect(page.locator(".replacement")).to_contain_text(f"to {successor}")


def test_a_restart_of_the_web_process_loses_and_repeats_no_text(own_box, repo, tabs):
    box = own_box().up()
    counting = [step for n in range(60) for step in say(f"{n} ") + pause(0.05)]
    work = box.work(repo, executor=box.agent(until_released() + counting + implement())).hangs()
    tabs(box.link).close()
    page = tabs(f"{box.url}/works/{work.id}/")
    work.release()
    expect(page.locator(".events")).to_contain_text("3 ")

    box.child("web").kill()

    expect(page.locator(".heading .status")).to_contain_text("Completed")
    expect(page.locator(".events")).to_have_text("Hanging." + " ".join(map(str, range(60))))
    expect(page.locator("#offline")).to_be_hidden()


def test_a_conflict_is_sent_back_from_the_page(box, repo, visit):
    work = box.work(repo, executor=box.agent(implement("README.md", "Theirs.\n"), implement("README.md", "Both.\n")))
    work.completes()
    repo.commit({"README.md": "Mine.\n"})
    page = visit(work)

    page.get_by_role("button", name="Merge into main").click()
    page.get_by_role("button", name="Send back to the Executor").click()
    page.get_by_role("button", name="Merge into main").click()

    expect(page.locator(".heading .status")).to_have_text("Merged")
    assert (repo.path / "README.md").read_text() == "Both.\n"


def test_what_users_and_agents_write_stays_text(box, repo, visit):
    markup = '<img src=x onerror="alert(1)"><script>alert(2)</script>'
    steps = say(markup) + shell(f"echo '{markup}'") + ask(f"{markup}\u202e\x1b[2K")
    page = visit(box.work(repo, executor=box.agent(steps), objective=markup, criteria=[markup]))

    expect(page.locator("form.attention pre")).to_have_text(f"{markup}<U+202E><U+001B>[2K")
    expect(page.locator(".events .message")).to_have_text(markup)
    expect(page.locator("h1")).to_have_text(markup)
    expect(page.locator("main img, main script")).to_have_count(0)
