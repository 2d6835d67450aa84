"""What the Agents page, the API and the command show of an account."""

from datetime import UTC, datetime

from django.utils import timezone

from runs.models import UsageWindow
from tests.runs.lifecycle.test_quota import RESET, on_plan, plan
from tests.support.clients.page import Page
from tests.support.script import implement, until_released, update
from tests.support.waiting import eventually


def rate_limit(**told):
    return update("usage_update", used=1, size=9, _meta={"_claude/rateLimit": told})


def test_an_account_shows_its_usage_while_its_agent_runs_and_forgets_it_at_the_reset(box, repo, signed_in):
    windows = {
        "five_hour": {"utilization": 0.31, "resetsAt": RESET},
        "seven_day": {"utilization": 0.8, "resetsAt": RESET},
    }
    told = rate_limit(status="allowed", unifiedWindows=windows) + rate_limit(status="allowed", rateLimitType="overage")
    agent, page = on_plan(box, "", told + until_released() + implement()), Page(signed_in, "/agents/")
    assert (plan(box)["windows"], page.find("div[@class='quota']")) == ([], [])

    work = box.work(repo, executor=agent)

    eventually(lambda: len(plan(box)["windows"]) == 3)
    assert [each["utilization"] for each in plan(box)["windows"]] == [0.31, None, 0.8]
    assert [text.split(" Resets")[0] for text in page.texts("dl[@class='meters']/div")] == [
        "5-hour limit 31% used",
        "Usage credits Usage unknown Reported just now",
        "Weekly limit 80% used",
    ]
    assert "5-hour limit 31%, Usage credits unknown, Weekly limit 80%" in box.cli("account", "list").stdout
    work.release()
    work.completes()
    UsageWindow.objects.update(resets_at=timezone.now())
    assert (plan(box)["windows"], plan(box)["cooling_until"]) == ([], None)


def test_an_account_reported_at_its_limit_costs_no_attempt_and_lists_who_waits(box, repo, signed_in):
    last = on_plan(box, "", rate_limit(status="rejected", rateLimitType="seven_day", resetsAt=RESET) + implement())
    box.work(repo, executor=last).completes()
    spare = box.agent(implement())

    passes_over = box.work(repo, executor=last, fallbacks={"executor": [spare]})
    waits = box.work(repo, executor=last, objective="Waits <b>here</b>")

    passes_over.completes()
    assert "Weekly limit reached." in waits.waits("provider")
    assert (passes_over.attempts("profile"), waits.attempts()) == ([spare], [])
    account = plan(box)
    assert datetime.fromisoformat(account["cooling_until"]).timestamp() == RESET
    assert account["waiting"] == [waits.id]
    page = Page(signed_in, "/agents/")
    assert page.texts("ul[@class='waiting-works']/li") == ["Waits <b>here</b>"]
    assert f"{datetime.fromtimestamp(RESET, UTC):%b %-d, %H:%M} UTC" in page.texts("p[@class='cooldown']")[0]
    assert waits.id in box.cli("account", "list").stdout
