from playwright.sync_api import expect

from tests.support.repos import Repo


def test_the_demo_runs_to_a_merged_commit_by_clicks_alone_and_the_audit_explains_it(own_box, tabs):
    box = own_box(AGENTBOX_DEMO_SPEED="100").up()
    page = tabs(box.link)

    page.get_by_role("button", name="Try the demo").click()
    page.get_by_role("button", name="Allow", exact=True).click(timeout=90_000)
    page.get_by_role("button", name="Merge into main").click(timeout=120_000)

    page.get_by_role("link", name="Board").click()
    page.get_by_text("Finished").click()
    expect(page.locator("#finished .status")).to_have_text("Merged")
    expect(page.get_by_role("heading", name="Now with your own code")).to_be_visible()
    (work,) = box.all("works/")
    checkout = Repo(box.home / "demo" / "split-the-bill")
    assert checkout.git("rev-parse", "HEAD") == work["merged_sha"]
    assert "divmod" in (checkout.path / "bill.py").read_text()

    page.get_by_role("link", name="Audit").click()
    page.get_by_label("Search all records").fill("scripted-executor")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Attempts: all matches").click()
    page.get_by_role("link", name="Explain").click()
    expect(page.locator("h1")).to_have_text("Attempt 2: Executor")
    expect(page.locator("#approvals li", has_text="bill.py 100.00 3")).to_contain_text("by owner")

    page.get_by_role("link", name="Next").click()
    expect(page.locator("#why li").first).to_contain_text("owner created the Work")
    expect(page.locator("#why")).to_contain_text("ran out of quota")
    changed = page.locator(".differences tr", has=page.get_by_role("rowheader", name="profile", exact=True))
    expect(changed.locator("td")).to_have_text(["scripted-executor", "scripted-fallback"])
    expect(page.get_by_role("row", name="Sandboxing")).to_contain_text("Yes")
    expect(page.get_by_role("region", name="The prompt")).to_contain_text("# You are the Executor")
    prompt = page.locator("#artifacts li", has_text="Prompt")
    expect(prompt.locator(".status")).to_have_text("Verified")

    for stored in box.home.rglob("prompt-*.md"):
        stored.write_text("Something else")
    page.reload()
    expect(prompt.locator(".status")).to_have_text("Missing or altered")
    expect(page.locator("#prompt")).to_contain_text("was altered, so it is not shown")
