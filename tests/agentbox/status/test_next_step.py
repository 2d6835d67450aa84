"""The API, the board, the Work's page, the command line and MCP all show one reading of a Work."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils.html import escape

from agentbox.auth.tokens import create_token, owner
from agentbox.cli.work.status import describe
from agentbox.client.waiting import Ending, ending_of
from agentbox.mcp.summaries import work_view
from agentbox.notifications.notices import notices_since
from agentbox.status.groups import needing_you
from agentbox.status.reading import StepCode, read_work
from runs.models import Job, PullRequest
from tests.support.clients.page import Page
from tests.support.samples.history import ENDINGS, OPEN, History
from tests.support.script import hang
from works.actor import Actor, Scope
from works.config.projects import remove_project
from works.models import Comparison, Concern, Integration, Portfolio, Work
from works.vocabulary import Reason

pytestmark = pytest.mark.django_db


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.fixture
def get(client):
    client.force_login(owner())
    headers = {"Authorization": f"Bearer {create_token(name='t', scope='owner', actor=Actor('t', Scope.OWNER))}"}
    return lambda path: client.get(f"/api/v1/{path}", headers=headers).json()


def pull_request(**fields):
    def add(work):
        job = Job.objects.create(kind="pull_request", status="succeeded", project=work.project)
        usual = {"status": "open", "pushed_sha": work.head_sha, "url": "https://github.com/o/r/pull/7"}
        PullRequest.objects.create(work=work, job=job, **usual | fields)

    return add


def merge(status):
    return lambda work: Integration.objects.create(work=work, head_sha=work.head_sha, status=status)


def with_fields(**fields):
    return lambda work: Work.objects.filter(pk=work.pk).update(**fields)


CASES = {
    "draft": ("draft", None, "Draft", "start", "start", Ending.NEEDS_A_PERSON),
    "stopped": ("stopped", None, "Stopped", "resume", "start", Ending.GIVEN_UP),
    "question": (
        "waiting",
        with_fields(reason="question"),
        Reason.QUESTION.label,
        "answer",
        "message",
        Ending.NEEDS_A_PERSON,
    ),
    "quota": (
        "waiting",
        with_fields(reason="provider"),
        Reason.PROVIDER.label,
        "retry",
        "retry",
        Ending.NEEDS_A_PERSON,
    ),
    "unverified": ("ready", with_fields(result=None), "Unverified", "merge", "merge", Ending.DONE),
    "from origin": (
        "ready",
        with_fields(result=None, base_on_remote=True),
        "Unverified",
        "open_pull_request",
        "pr",
        Ending.DONE,
    ),
    "pull request": ("ready", pull_request(), "In a pull request", "see_pull_request", None, Ending.DONE),
    "not pushed": (
        "ready",
        pull_request(pushed_sha="0" * 40),
        "Ready to push again",
        "update_pull_request",
        "pr",
        Ending.DONE,
    ),
    "push failed": (
        "ready",
        pull_request(detail="Refused"),
        "Ready to push again",
        "update_pull_request",
        "pr",
        Ending.DONE,
    ),
    "pull request in conflict": (
        "ready",
        pull_request(conflicts=True),
        "Its pull request has conflicts",
        "send_back",
        "send-back",
        Ending.NEEDS_A_PERSON,
    ),
    "conflict": ("ready", merge("conflict"), "Merge conflict", "send_back", "send-back", Ending.NEEDS_A_PERSON),
    "blocked": ("ready", merge("blocked"), "Merge blocked", "retry_merge", "merge", Ending.NEEDS_A_PERSON),
}


@pytest.mark.parametrize("case", CASES)
def test_every_interface_shows_the_same_standing_and_next_step(history, get, client, capsys, case):
    state, change, standing, step, command, ending = CASES[case]
    work = history.add(state)
    if change:
        change(work)

    answer = get(f"works/{work.id}/")
    describe(answer, err=False)

    text, printed = answer["next_step"]["text"], capsys.readouterr().out
    assert (answer["standing"]["text"], answer["next_step"]["code"], ending_of(answer)) == (standing, step, ending)
    assert get("works/")["results"][0]["next_step"] == work_view(answer)["next_step"] == answer["next_step"]
    for page in ("/", f"/works/{work.id}/"):
        shown = client.get(page).content.decode()
        assert (f">{escape(standing)}<" in shown, f"{escape(text)}<" in shown) == (True, True), page
    assert (standing.lower() in printed.lower(), text in printed) == (True, True)
    assert f"Next: agentbox work {command} {work.id}" in printed if command else "agentbox work" not in printed
    assert needing_you().exists() == read_work(Work.objects.get()).needs_you == answer["standing"]["needs_you"]


@pytest.mark.parametrize(
    ("reason", "commands"),
    [
        ("capability_gap", ["retry ID  # Once you have fixed it", "accept ID  # Go on without it"]),
        ("red_on_base", ["send-back ID  # Have the Executor fix it", "waive ID CHECK  # Go on without the check"]),
    ],
)
def test_a_command_that_gives_up_a_safeguard_says_so_and_comes_second(history, get, capsys, reason, commands):
    with_fields(reason=reason)(work := history.add("waiting"))

    describe(answer := get(f"works/{work.id}/"), err=False)

    printed = capsys.readouterr().out.replace(work.id, "ID").splitlines()
    assert printed[-3:] == [f"Next: {answer['next_step']['text']}", *(f"  agentbox work {each}" for each in commands)]


@pytest.mark.no_worker
def test_a_work_waits_for_a_slot_only_once_a_limit_holds_it_back(box, repo):
    work = box.work(repo, executor=box.agent(hang()))
    assert (work["reason"], work["standing"]["text"]) == ("capacity", "Queued")

    Work.objects.update(reason_detail="All 4 agents are busy.")

    assert work["standing"]["text"] == "Waiting for a free slot"


def test_a_work_that_goes_on_by_itself_or_is_over_asks_for_nothing(history, get):
    merging = history.add("ready")
    pull_request(conflicts=True)(merging)
    merge("checking")(merging)
    works = [merging, *map(history.add, ("running", "queued", "merged", "explored", "cancelled"))]

    answers = [get(f"works/{work.id}/") for work in works]

    assert [answer["next_step"]["code"] for answer in answers] == ["wait"] * 3 + ["none"] * 3
    assert list(map(ending_of, answers)) == [None] * 3 + [Ending.DONE, Ending.DONE, Ending.GIVEN_UP]
    assert not needing_you().exists()


def test_the_list_shows_each_work_as_its_own_route_does(history, get):
    for state in dict.fromkeys((*ENDINGS, *OPEN)):
        history.add(state)

    for listed in get("works/")["results"]:
        alone = get(f"works/{listed['id']}/")
        assert listed == {name: value for name, value in alone.items() if name not in ("queue", "overlaps")}
        assert listed["next_step"]["code"] in StepCode.values


def task_of_a_split(history, work):
    return {"parent": history.add("queued")}


def merging_when_green(history, work):
    return {"merge_when_green_by": "owner"}


def undecided_candidate(history, work):
    return {"merge_when_green_by": "owner", "comparison": Comparison.objects.create(project=work.project)}


@pytest.mark.parametrize(
    ("fields_of", "needs_you"),
    [(merging_when_green, True), (task_of_a_split, True), (undecided_candidate, False), (lambda *_: {}, False)],
)
def test_a_concern_needs_you_only_where_it_holds_back_an_automatic_merge(history, get, fields_of, needs_you):
    work = history.add("ready")
    with_fields(**fields_of(history, work))(work)
    Concern.objects.create(work=work, commit=work.head_sha, kind="secret", detail="A key.")

    answer = get(f"works/{work.id}/")

    assert (needing_you().exists(), read_work(Work.objects.get(pk=work.pk)).needs_you) == (needs_you, needs_you)
    assert ending_of(answer) == (Ending.NEEDS_A_PERSON if needs_you else Ending.DONE)


def test_a_work_that_is_stopped_during_a_request_for_approval_no_longer_needs_you(history, get, client):
    work = history.add("running")
    with_fields(status="waiting", reason="approval", intent="stop")(work)

    assert get(f"works/{work.id}/")["standing"]["text"] == "Stopping"
    assert client.get("/attention/").json() == {"count": 0, "news": []}
    assert list(notices_since(work.created_at - timedelta(hours=1))) == []
    assert "Stopping" in Page(client, "/").texts("section[@id='working']")[0]
    assert ">Stopping<" in client.get("/queue/").text


def test_a_stuck_merge_in_a_removed_project_needs_nobody(history, get, client):
    work = history.add("in conflict")
    remove_project(project=work.project, actor=Actor("owner", Scope.OWNER))

    assert client.get("/attention/").json() == {"count": 0, "news": []}
    assert (get("works/?needs_you=true")["results"], read_work(Work.objects.get()).needs_you) == ([], False)


def test_no_page_asks_a_viewer_for_their_approval(history, client):
    work, portfolio = history.add("running"), Portfolio.objects.create(name="All")
    with_fields(status="waiting", reason="approval", portfolio=portfolio)(work)
    client.force_login(User.objects.create(username="guest"))

    for page in ("/", f"/works/{work.id}/", "/queue/", "/insights/", f"/portfolios/{portfolio.id}/", "/attention/"):
        shown = client.get(page).text
        assert ("Needs approval" in shown, "Needs your approval" in shown) == (True, False), page


def test_the_list_of_worktrees_shows_the_same_standing(history, client):
    work = history.add("in conflict")
    work.folder.tree.mkdir(parents=True)
    client.force_login(owner())

    assert "Merge conflict · " in client.get(f"/projects/{work.project_id}/disk/").text
