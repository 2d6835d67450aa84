"""A Schedule's pages say what will really happen, in its own time zone."""

from datetime import UTC, datetime, timedelta

import pytest

from agentbox.notifications.destinations import configured
from agentbox.notifications.sender import send_notices
from agentbox.web.schedules.form import ScheduleForm
from schedules.models import Schedule
from schedules.occurrences.finish import pause
from tests.support.clients.page import Page
from tests.support.schedule import ScheduleHandle
from tests.support.servers.inbox import Inbox
from works.actor import Actor, Scope
from works.models import Profile, Project

pytestmark = pytest.mark.no_worker

CHECKS = [{"name": "ok", "command": "true"}]


def page_of(box, schedule):
    return Page(box.sign_in(), f"/schedules/{schedule.id}/")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda repo: Profile.objects.all().delete(), "no Profile named"),
        (lambda repo: Project.objects.update(checks=[]), "has no check to watch"),
        (lambda repo: repo.git("branch", "--move", "trunk"), "main no longer exists"),
    ],
    ids=["agent", "checks", "branch"],
)
def test_it_is_live_only_while_it_can_work(box, repo, damage, cause):
    page = page_of(box, ScheduleHandle(box, box.project(repo, checks=CHECKS), "watch_checks", agent=box.agent()))
    assert page.texts("span[@id='standing']") == ["Live"]

    damage(repo)

    assert page.texts("span[@id='standing']") == ["Needs a fix"]
    assert page.find("p[@id='lack']", cause)
    assert Page(page.client, "/schedules/").find("span[@class='status waiting']", "Needs a fix")


def test_one_that_stops_before_its_next_run_says_so(box, repo):
    soon = {"stop_at": (datetime.now(UTC) + timedelta(days=1)).isoformat()}
    weekly = ScheduleHandle(box, box.project(repo), "scan", {"every_minutes": 7 * 24 * 60}, policy=soon)

    assert page_of(box, weekly).find("section[@id='when']", "won't run again")


def test_the_next_times_skip_a_backoff_and_are_in_its_zone(box, repo):
    hourly = ScheduleHandle(box, box.project(repo), "scan", {"every_minutes": 60, "timezone": "Asia/Tokyo"})
    windows = hourly["next_times"]

    Schedule.objects.update(failures=1, not_before=datetime.now(UTC) + timedelta(minutes=150))

    assert hourly["next_times"][:3] == windows[2:]
    (when,) = page_of(box, hourly).texts("section[@id='when']")
    assert (when.count("JST"), "UTC" in when) == (4, False)


def test_the_form_takes_its_stop_time_in_its_zone_and_puts_a_budgets_error_at_its_field(box, repo):
    scan = ScheduleHandle(
        box, box.project(repo), "scan", {"on_commit": True, "timezone": "Asia/Tokyo"}, agent=box.agent()
    )
    page = Page(box.sign_in(), f"/schedules/{scan.id}/settings/")

    def save(**changes):
        shown = ScheduleForm(None, Schedule.objects.get(), {})
        typed = {
            field.name: field.value() for field in shown if field.value() is not None and field.value() is not False
        }
        hidden = {each.get("name"): each.get("value", "") for each in page.find("input[@type='hidden']")}
        return page.client.post(page.address, data=typed | hidden | changes)

    assert save(stop_at="2099-01-01T09:00").status_code == 302
    assert scan["policy"]["stop_at"] == "2099-01-01T00:00:00Z"
    assert page.find("input[@name='stop_at']")[0].get("value") == "2099-01-01T09:00"
    form = ScheduleForm(None, Schedule.objects.get(), {})
    refused = save(hourly_cost="0", daily_minutes="0").text
    assert [
        name
        for name in form.fields
        if "more than 0" in refused.partition(f'id="field-{name}"')[2].partition('id="field-')[0]
    ] == ["hourly_cost", "daily_minutes"]


def test_each_notification_address_shows_how_it_fares(box, repo, inbox):
    ScheduleHandle(box, box.project(repo), "scan")
    page = Page(box.sign_in(), "/schedules/")
    with Inbox() as broken:
        broken.status = 503
        box.set_secret("AGENTBOX_NOTIFY_URLS", f"{broken.address} {inbox.address}")
        assert page.find("div[@id='notifications']//span[@class='status passed']") == []

        pause(Schedule.objects.get(), Actor("person", Scope.OWNER), "It failed once.")
        for destination in configured():
            send_notices(destination)

        assert page.texts("div[@id='notifications']/p/span") == ["Failing", "On"]
    failing, _, working, hint = page.texts("div[@id='notifications']/p")
    assert ("Nothing has been delivered" in failing, "A Schedule paused itself" in working) == (True, True)
    assert "json://" in hint
