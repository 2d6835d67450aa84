from tests.support.clients.page import Page
from tests.support.script import implement, report, write

FINDINGS = [
    {"text": "A <b>typo</b>", "severity": "nit"},
    {"text": "Unbounded memory", "path": "./new.txt", "line": 1, "severity": "critical"},
]


def test_what_agents_flag_is_shown_and_a_skipped_criterion_stops_the_automatic_merge(box, repo, signed_in):
    asking = report("planned", open_questions=["Which limit?"], next_actions=["Implement the plan"])
    built = write("new.txt") + report(
        "implemented", "Cache each price lookup.", open_questions=["Is it used elsewhere?"]
    )
    verdict = {"index": 0, "met": True, "evidence": "I ran it."}
    approving = report("approved", criteria=[verdict], findings=FINDINGS, next_actions=["Evict old & unused entries"])
    agent = box.agent(built, approving)
    work = box.work(
        box.project(repo, checks=[{"name": "unit", "command": "true"}]),
        planner=box.agent(asking),
        executor=agent,
        reviewer=agent,
        criteria=["It is fast", "It is right"],
        plan_approval=True,
        merge_when_green=True,
    )
    assert "The Planner has 1 question." in work.waits("plan_approval")
    assert Page(signed_in, f"/works/{work.id}/plan/").texts("div[@id='plan-questions']/ol/li") == ["Which limit?"]

    assert box.cli("work", "accept", work.id, "--answers", "A thousand.", "--wait", check=False).returncode == 3

    done, page = work.completes(), Page(signed_in, f"/works/{work.id}/")
    assert "1. Which limit?" in (prompt := work.prompts(agent)[0])
    assert "A thousand." in prompt
    detail = "The Reviewer approved without a verdict on “It is right”."
    assert (done["concerns"], done["integration"]) == ([{"kind": "not_judged", "detail": detail, "paths": []}], None)
    (panel,), shown = page.texts("div[@id='evidence']"), box.cli("work", "show", work.id).stdout
    flagged = ("Unbounded memory", "new.txt:1", "A <b>typo</b>", "Is it used elsewhere?", "Evict old & unused entries")
    for text in (detail, "I ran it.", "which reviewed its own work", "unit", *flagged):
        assert (text in panel, text in shown) == (True, True), text
    assert [text for text in ("Which limit?", "Implement the plan") if text in panel] == []
    assert [each["severity"] for each in work.read("evidence/")["flagged"]["findings"]] == ["high", "low"]
    assert "The review skipped a criterion." in Page(signed_in, "/").texts("section[@id='needs-you']")[0]

    changes = Page(signed_in, f"/works/{work.id}/changes/")
    assert changes.find("section[@data-path='new.txt']//div[@data-line='1']", "Unbounded memory")
    assert changes.find("section[@id='other-findings']", "A <b>typo</b>")
    assert detail in changes.find("form[@id='step-integrate']")[0].get("data-confirm")
    (link,) = page.find("a", "Make a Work of this")
    assert Page(signed_in, link.get("href")).texts("textarea[@name='objective']") == ["Evict old & unused entries"]

    page.press("Merge into main anyway")

    work.integration("merged")
    assert repo.git("log", "-1", "--format=%s", "main") == "Cache each price lookup"
    assert detail in work.list("decisions")[-1]["text"]
    assert page.find("section[@id='concerns']", "Accepted by")
    assert box.all("works/", needs_you=True) == []


def test_a_merge_is_refused_if_a_concern_was_raised_since_the_page_was_shown(box, repo):
    work = box.work(repo, executor=box.agent(implement("token.txt", "correct-horse-battery"), report("implemented")))
    seen = work.completes()
    box.set_secret("SHOP_TOKEN", "correct-horse-battery")
    work.do("recheck")
    now = work.completes()
    assert (now["head_sha"], len(now["concerns"])) == (seen["head_sha"], 1)

    assert work.do("integrate", 409, version=seen["version"])["code"] == "version_moved"

    assert "secret: One of Agent-Box's own secrets in token.txt" in box.cli("work", "merge", work.id).stderr
    assert work.integration("merged")
