import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db.models import QuerySet

from agentbox.auth.tokens import owner
from agentbox.insights.spending import GROUPINGS
from tests.support.clients.page import Page
from tests.support.samples.history import ENDINGS, OPEN, History
from works.models import Attempt, Work

pytestmark = pytest.mark.django_db
NOW = datetime(2027, 3, 29, 12, tzinfo=UTC)


@pytest.fixture
def history(tmp_path, client):
    with time_machine.travel(NOW, tick=False):
        client.force_login(owner())
        yield History(tmp_path)


def spent(work, cost=None, currency="USD", tokens=None, **fields):
    """Gives each of the Work's Attempts this usage."""
    usage = {"cost": cost, "currency": currency, "total_tokens": tokens}
    QuerySet.update(work.attempts.all(), usage=usage, **fields)
    return work


def usage(client, **query):
    return client.get("/api/v1/usage/", {"limit": 200} | query).json()


def rows(client, **query):
    answer = client.get("/api/v1/usage/", {"format": "csv"} | query)
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_every_grouping_adds_up_to_the_sum_of_the_attempts(history, client):
    for number, state in enumerate((*ENDINGS, *OPEN)):
        work = history.add(state, age=timedelta(hours=7 * number))
        known = {"cost": number / 7} if number % 3 else {}
        spent(work, tokens=1000 * number or None, active_s=number * 1.7, profile=f"agent-{number % 4}", **known)
    attempts = list(Attempt.objects.all())
    costs = [each.usage["cost"] for each in attempts if each.usage["cost"] is not None]
    expected = {
        "attempts": len(attempts),
        "cost_usd": sum(costs),
        "tokens": sum(each.usage["total_tokens"] or 0 for each in attempts),
        "agent_minutes": sum(each.active_s for each in attempts) / 60,
        "attempts_without_cost": len(attempts) - len(costs),
    }

    for by in GROUPINGS:
        answer = usage(client, by=by)
        for found in (answer["results"], rows(client, by=by), [answer["total"]]):
            added = {name: sum(float(row[name] or 0) for row in found) for name in expected}
            assert added == pytest.approx(expected, abs=0.001), by
    small = history.projects[1]
    assert [row["name"] for row in usage(client, by="project", project="small")["results"]] == [small.name]
    listed = client.get("/api/v1/works/?limit=200").json()["results"]
    assert sum(work["usage"]["cost_usd"] or 0 for work in listed) == pytest.approx(sum(costs))


def test_unknown_stays_unknown_and_currencies_stay_apart(history, client):
    spent(history.add("merged"), profile="silent")
    spent(history.add("merged"), 0, tokens=0, profile="free")
    spent(history.add("merged"), 2, "EUR", profile="mixed")
    spent(history.add("merged"), 3, tokens=1500, profile="mixed")
    spent(history.add("merged"), profile="mixed")

    shown = ("cost_usd", "costs", "cost_text", "tokens_text")
    assert {row["key"]: [row[name] for name in shown] for row in usage(client, by="profile")["results"]} == {
        "silent": [None, {}, "unknown", "unknown"],
        "free": [0, {"USD": 0}, "$0.00", "0"],
        "mixed": [3, {"EUR": 6, "USD": 3}, "≥ €6.00 + $3.00", "≥ 1.5k"],
    }
    cells = {row["profile"]: (row["cost_usd"], row["other_costs"]) for row in rows(client, by="profile")}
    assert cells == {"silent": ("", ""), "free": ("0", ""), "mixed": ("3", "6 EUR")}
    page = Page(client, "/insights/")
    assert "silent unknown" in page.texts("section[@id='by-profile']//li")
    assert page.texts("p[@id='unknown']") == ["6 of 11 Attempts reported no cost."]


def test_never_merged_is_what_was_dropped_and_a_task_shares_its_splits_fate(history, client):
    states = ("merged", "ready", "running", "explored", "cancelled", "put aside")
    works = {state: spent(history.add(state), 1) for state in states}
    for parent in ("merged", "running", "cancelled"):
        works[f"task of {parent}"] = task = spent(history.add("merged"), 1)
        Work.objects.filter(pk=task.pk).update(parent=works[parent])

    lost = {row["key"] for row in usage(client, by="work")["results"] if row["never_merged"]["attempts"]}

    assert {name for name, work in works.items() if work.id in lost} == {"cancelled", "put aside", "task of cancelled"}


def test_a_splits_card_counts_its_tasks_as_the_api_does(history, client):
    split, task = spent(history.add("ready"), 1), spent(history.add("merged"), 10)
    Work.objects.filter(pk=split.pk).update(tasks=[{"objective": "A part"}])
    Work.objects.filter(pk=task.pk).update(parent=split)
    cost = split.attempts.count() + 10 * task.attempts.count()

    assert client.get(f"/api/v1/works/{split.id}/").json()["usage"]["cost_usd"] == cost
    assert f"${cost}.00" in Page(client, "/").texts(f"li[@id='card-{split.id}']//span[@class='figure']")


def test_days_follow_the_viewers_time_zone_through_a_clock_change(history, client):
    # Berlin's 28 March has 23 hours, and ends at 22:00 UTC.
    for moment in ("27T22:59", "27T23:00", "28T21:59", "28T22:00"):
        work = history.add("explored", age=NOW - datetime.fromisoformat(f"2027-03-{moment}Z"))
        spent(work, 1)

    def days(**query):
        return {row["key"][-2:]: row["cost_usd"] for row in usage(client, **query)["results"]}

    assert days() == {"27": 2, "28": 2}
    assert days(timezone="Europe/Berlin") == {"27": 1, "28": 2, "29": 1}
    assert days(timezone="europe/berlin", since="2027-03-28", until="2027-03-28") == {"28": 2}
    page = Page(client, "/insights/")
    for zone, expected in (("Europe%2FBerlin", "$1.00 $2.00 $1.00"), ("../nowhere", "$2.00 $2.00 nothing")):
        client.cookies["agentbox_zone"] = zone
        assert page.texts("ol/li/span[@class='amount']")[-3:] == expected.split()
        download = client.get(page.find("a[@aria-label='CSV by day']")[0].get("href"))
        assert len(download.text.splitlines()) == 1 + expected.count("$")


@pytest.mark.parametrize("title", ['=HYPERLINK("x","y")', "+1", "-2+3", "@SUM(A1)", "\uff1d1+1"])
def test_a_title_that_looks_like_a_formula_stays_text(history, client, title):
    work = history.add("merged")
    Work.objects.filter(pk=work.pk).update(objective=f"{title}; =1, größer\nMore")

    assert [row["title"] for row in rows(client, by="work")] == [f"'{title}; =1, größer"]


def test_a_bad_parameter_is_named_also_when_csv_is_asked_for(history, client):
    for name, query in {
        "by": "by=week",
        "since": "since=last+night",
        "until": "since=1h&until=2h",
        "timezone": "timezone=Mars/Olympus",
        "project": "project=other",
    }.items():
        answer = client.get(f"/api/v1/usage/?format=csv&{query}")
        assert (answer.status_code, list(answer.json()["fields"])) == (400, [name])
    assert "such as 30m" in Page(client, "/insights/?since=x&days=0&measure=y&project=z").texts("p[@role='alert']")[0]
