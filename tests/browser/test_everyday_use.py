import re
import sys
from base64 import b64decode

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.script import implement
from tests.support.servers.github import GitHub

PIXEL = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==")
IMAGE = {"name": "mock.png", "mimeType": "image/png", "buffer": PIXEL}


@pytest.mark.exhaustive
def test_a_token_is_shown_once_and_revoked_and_the_reference_can_be_tried(box, tabs):
    tabs(box.cli("login").stdout.strip()).close()
    page = tabs(f"{box.url}/tokens/")
    page.get_by_label("Name").fill("deploy bot")
    page.get_by_role("button", name="Create token").click()
    headers = {"Authorization": f"Bearer {page.locator('#secret code').inner_text()}"}
    assert httpx.post(f"{box.url}/api/v1/profiles/", headers=headers).status_code == 403

    page.reload()
    expect(page.locator("#secret")).to_have_count(0)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke deploy bot").click()
    expect(page.get_by_text("deploy bot")).to_have_count(0)
    assert httpx.get(f"{box.url}/api/v1/works/", headers=headers).status_code == 401

    page.get_by_role("link", name="Reference").click()
    page.locator("#operations-tag-assess").click()
    page.locator("#operations-assess-assess_create .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"workflow"')


@pytest.mark.exhaustive
def test_a_day_with_one_work_needs_no_terminal(box, repo, tabs):
    github = GitHub(repo)
    serve = f"touch favicon.ico; {sys.executable} -m http.server --bind 127.0.0.1 $AGENTBOX_PORT"
    agent = box.agent(implement(), implement("second.txt"), implement("third.txt"))
    project = box.project(
        repo, checks=[{"name": "legacy", "command": "false"}], preview_command=serve, read_paths=[sys.prefix]
    )
    tabs(box.cli("login").stdout.strip()).close()
    page = tabs(f"{box.url}/works/new/?project={project}&workflow=quick")
    page.get_by_label("Objective").fill("Add a file")
    page.get_by_label("Agent", exact=True).select_option(agent)
    page.get_by_text("Attachments, issue and template").click()
    page.get_by_label("Save these fields").fill(f"Usual {project}")
    page.get_by_label("Images and files").set_input_files(IMAGE | {"buffer": bytes(6 << 20)})
    page.get_by_role("button", name="Start Work").click()
    assert "at most 3.5 MB" in page.get_by_label("Images and files").evaluate("field => field.validationMessage")
    page.get_by_label("Images and files").set_input_files(IMAGE)
    page.get_by_role("button", name="Start Work").click()

    expect(page.get_by_alt_text("mock.png")).to_have_js_property("naturalWidth", 1)
    work = box.handle(re.search(r"works/(\w+)/", page.url)[1])
    page.get_by_role("button", name="Waive legacy").click()
    expect(page.locator("#outcome")).to_contain_text("You waived: legacy.")
    page.get_by_label("Attach images or files").set_input_files(IMAGE | {"name": "later.png"})
    page.get_by_label("Message", exact=True).fill("Like this.")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".said").get_by_alt_text("later.png")).to_be_visible()
    expect(page.locator("#attach")).to_have_text("")
    work.completes()
    page.get_by_label("More actions").click()
    page.get_by_role("link", name="Amend the task").click()
    page.get_by_label("Objective").fill("Add three files")
    page.get_by_role("button", name="Amend").click()
    expect(page.locator("#outcome")).to_contain_text("Done at")

    page.locator("#preview").get_by_role("button", name="Run").click()
    preview = tabs(page.locator("#preview").get_by_role("link", name="Open").get_attribute("href") + "third.txt")
    expect(preview.locator("body")).to_have_text("new")
    assert preview.context.cookies(preview.url) == []
    page.get_by_label("More actions").click()
    page.get_by_role("button", name="Open a pull request").click()
    expect(page.get_by_role("link", name="See the pull request")).to_be_visible()
    assert github["pulls"]["100"]["title"] == "Add three files"

    page.goto(f"{box.url}/works/new/")
    page.get_by_role("link", name=f"Usual {project}").click()
    expect(page.get_by_label("Objective")).to_have_value("Add a file")
    work.clean_up()
