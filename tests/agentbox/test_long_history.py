"""Frequent reads cost the same however many Works have finished. `make bench` has the times."""

from collections import Counter
from datetime import timedelta
from functools import partial

import pytest
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentbox.admin import paging
from agentbox.auth.tokens import owner
from agentbox.notifications.notices import notices_since
from agentbox.status.profile_usage import usage_by_profile
from agentbox.web import board
from runs.dispatch.dispatcher import admit
from runs.dispatch.gates import Gates
from runs.dispatch.queue_state import queue_entries
from runs.external_merges import works_to_poll
from runs.worker.recovery import Recovery
from runs.worker.retention import prune_batch
from schedules.ticker import Ticker, tick
from tests.support.samples.history import OPEN, History
from works.models import Work

pytestmark = pytest.mark.django_db


def cost_of(act):
    """Counts the queries and, on SQLite, their VM instructions, which reveal a table scan."""
    cost = Counter()

    def count_query(execute, *arguments):
        cost["queries"] += 1
        return execute(*arguments)

    on_steps = getattr(connection.connection, "set_progress_handler", lambda *_: None)
    with transaction.atomic():
        on_steps(lambda: cost.update(steps=100), 100)
        with connection.execute_wrapper(count_query):
            act()
        on_steps(None, 0)
        transaction.set_rollback(True)
    return cost


def test_history_adds_no_query_and_no_scan(tmp_path, client, monkeypatch):
    monkeypatch.setattr(board, "FINISHED_COUNTED", 25)
    monkeypatch.setattr(paging, "COUNTED_AHEAD", 60)
    monkeypatch.setattr("agentbox.insights.advice.LATEST_WORKS", 20)
    monkeypatch.setattr("agentbox.web.insights.views.DAYS", ("1",))
    history = History(tmp_path)
    history.add_finished(100)
    works = {state: history.add(state) for state in (*OPEN, "merged at the second try")}
    project, running, merged = history.projects[0], works["running"].id, works["merged at the second try"].id
    client.force_login(owner())

    def page(path):
        def get():
            assert client.get(path).status_code == 200

        return get

    queries = {
        "/": 19,
        f"/?project={project.id}": 19,
        "/attention/": 12,
        f"/works/{running}/": 28,
        f"/works/{merged}/": 24,
        f"/api/v1/works/{running}/": 12,
        f"/api/v1/works/{merged}/": 10,
        "/api/v1/works/": 9,
        f"/api/v1/works/?project={project.id}": 9,
        f"/api/v1/works/?project={project.id}&status=waiting": 3,
        f"/api/v1/works/?status=completed&task_ref={works['ready'].task_ref}": 9,
        "/api/v1/works/?reason=question": 9,
        "/api/v1/works/?workflow=direct_edit": 3,
        "/api/v1/jobs/": 3,
        "/api/v1/jobs/?status=succeeded": 3,
        "/api/v1/attempts/": 3,
        "/insights/": 20,
        f"/insights/?project={project.id}": 20,
        f"/works/new/advice/?project={project.id}": 11,
        "/api/v1/summary/": 12,
        "/admin/works/work/": 5,
        "/admin/works/ledgerentry/": 4,
    }
    looks = {
        "the queue": queue_entries,
        "dispatch": admit,
        "overlapping Works": lambda: Gates(timezone.now()).begun,
        "recovery": lambda: Recovery().reclaim(running_here=()),
        "Schedules": Ticker().poll,
        "a Schedule's tick": lambda: tick(project.schedules.get().id),
        "notifications": lambda: list(notices_since(timezone.now() - timedelta(hours=6))),
        "merges made elsewhere": works_to_poll,
        "the Agents page": page("/agents/"),
        "metrics": page("/metrics"),
        "retention": lambda: prune_batch(timezone.now()),
    } | {path: page(path) for path in queries}

    def costs():
        Work.objects.update(swept_at=timezone.now())
        # The history is added in the past, where a running total no longer looks.
        monkeypatch.setattr("agentbox.status.profile_usage._USAGE._settled", ("", {}))
        usage_by_profile()
        return {name: cost_of(act) for name, act in looks.items()}

    short = costs()
    history.add_finished(1000)
    long = costs()

    assert {name: long[name]["queries"] for name in looks} == {name: short[name]["queries"] for name in looks}
    assert {path: long[path]["queries"] for path in queries} == queries
    assert [name for name in looks if long[name]["steps"] > short[name]["steps"] * 1.1 + 300] == []


def test_more_open_works_add_no_query_to_the_board_the_list_insights_or_the_queue(tmp_path, client):
    history = History(tmp_path)
    client.force_login(owner())
    counts = []
    for _ in range(2):
        for state in OPEN * 2:
            history.add(state)
        acts = [*(partial(client.get, path) for path in ("/", "/api/v1/works/", "/insights/")), queue_entries]
        counts.append([cost_of(act)["queries"] for act in acts])

    assert counts[0] == counts[1]


def test_the_board_stops_counting_finished_works(tmp_path, client, monkeypatch):
    History(tmp_path).add_finished(40)
    client.force_login(owner())
    assert "And 20 older." in client.get("/").text

    monkeypatch.setattr(board, "FINISHED_COUNTED", 30)
    page = client.get("/").text
    assert ('<span class="count">30+</span>' in page, "And over 10 older." in page) == (True, True)


def test_the_admin_counts_only_ahead_of_its_page_and_reaches_every_record(tmp_path, client, monkeypatch):
    monkeypatch.setattr(paging, "COUNTED_AHEAD", 60)
    History(tmp_path).add_finished(120)
    client.force_login(owner())

    pages = [client.get(f"/admin/works/work/?p={number}") for number in (1, 2, 3)]

    assert all(f'"count">{count}<' in page.text for count, page in zip(("60+", "110+", "120"), pages, strict=True))
    assert len({work.id for page in pages for work in page.context["cl"].result_list}) == 120


def test_a_profiles_totals_count_each_attempt_once_as_it_ends(tmp_path):
    history = History(tmp_path)
    history.add("merged", age=timedelta(hours=5))
    slow = history.add("merged", age=timedelta(hours=4)).attempts.all()
    QuerySet.update(slow, status="running", usage=None)
    history.add("merged", age=timedelta(hours=3))
    assert usage_by_profile()["agent"].total.tokens_text == "≥ 72k"

    slow.update(status="finished", usage={"total_tokens": 1000, "cost": 2, "currency": "USD"})
    history.add("merged")

    for _ in range(2):
        usage = usage_by_profile()["agent"]
        assert (usage.attempts, usage.total.tokens_text, usage.total.cost_text) == (8, "85k", "≥ $2.00")


def test_filters_that_use_no_index_still_filter(tmp_path, client):
    history = History(tmp_path)
    ready, running = history.add("ready"), history.add("running")
    client.force_login(owner())

    def found(path, field="id"):
        return [record[field] for record in client.get(f"/api/v1/{path}").json()["results"]]

    assert found(f"works/?task_ref={ready.task_ref}&status=completed&project={ready.project_id}") == [ready.id]
    assert found(f"works/?task_ref={ready.task_ref}&status=completed&workflow=explore") == []
    assert found(f"works/{running.id}/jobs/?status=running", "kind") == ["attempt"]
    assert set(found("jobs/?status=succeeded", "status")) == {"succeeded"}
    audit = client.get("/admin/works/ledgerentry/?entity=work").context["cl"]
    assert sorted(entry.entity_id for entry in audit.result_list) == sorted([ready.id, running.id])
