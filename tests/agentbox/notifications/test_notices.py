"""What is worth a notification, and when."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agentbox.notifications import notices
from runs.actions import cancel_work
from runs.actions.checks.waivers import recheck
from tests.support.needs import need_sandbox
from tests.support.script import implement, report
from works.models import Project, Work

pytestmark = pytest.mark.slow


def told():
    return {notice.key: notice.title for notice in notices.notices_since(timezone.now() - timedelta(hours=6))}


def run_once(world, *steps, **fields):
    need_sandbox()
    world.agent(*steps)
    schedule = world.schedule({"cron": "@daily"}, shadow=False, **fields)
    world.clock.shift(timedelta(days=1))
    world.work_off(schedule)
    return schedule, Work.objects.get()


def test_a_rerun_check_is_no_news_about_the_same_commit(world):
    Project.objects.update(checks=[{"name": "ok", "command": "true"}])
    schedule, work = run_once(world, implement())
    before = told()

    recheck(work=work, check="ok", actor=world.person)
    world.work_off(schedule)

    assert (work.check_runs.count(), told(), list(before.values())) == (2, before, ["Ready to merge"])


def test_a_budget_stop_is_told_at_once_and_promises_nothing(world):
    fields = {"objective": "Tidy up", "workflow": "plan_execute_review"}
    _, work = run_once(world, report("planned"), work=fields, policy={"hourly": {"attempts": 1}})

    assert list(told().values()) == ["Out of budget"]
    assert "Schedule" not in work.reason_detail


def test_a_work_that_moves_on_while_it_is_read_is_not_told(world, monkeypatch):
    _, work = run_once(world, report("blocked", "Which?"))
    assert list(told().values()) == ["The agent has a question"]

    def cancelled_meanwhile(_):
        cancel_work(work=work, actor=world.person)
        return False

    monkeypatch.setattr(notices, "_is_left_to_its_schedule", cancelled_meanwhile)

    assert told() == {}
