"""What an agent's page says of its sign-in, and what a sign-in sets going."""

import pytest

from runs.actions.agents.signing_in import Screen, note_signed_in
from runs.agents.sign_ins.store import sign_in_store
from tests.support.clients.page import Page
from tests.support.needs import need_agent
from works.actor import Actor, Scope
from works.models import Profile
from works.system.terminal import screen_text


@pytest.mark.no_worker
@pytest.mark.parametrize(("token", "text"), [("made-up", "It is signed in"), ("", "has expired or was refused")])
def test_a_blank_sign_in_does_not_count(box, signed_in, token, text):
    name = box.profile("claude", account=f"blank-{token}")
    oauth = {"accessToken": token, "refreshToken": token, "expiresAt": 0}
    sign_in_store(Profile.objects.get(name=name)).write(".credentials.json", {"claudeAiOauth": oauth})

    assert Page(signed_in, f"/agents/{name}/").find("li[@id='agent-sign-in']", text)


@pytest.mark.no_worker
@pytest.mark.parametrize(
    ("fields", "sent", "refusal"),
    [
        ({}, {"method": "fax"}, "in are: token, browser."),
        ({"api_key_env": "KEY"}, {"method": "token"}, "Clear its api_key_env"),
        ({}, {"text": "a code"}, "No sign-in is waiting"),
        ({}, {"text": "x" * 5000}, "Paste one line"),
    ],
)
def test_a_request_that_cannot_work_is_told_why(box, signed_in, fields, sent, refusal):
    name = box.profile("claude", **fields)

    answer = Page(signed_in, f"/agents/{name}/").post(f"/agents/{name}/sign-in/", **sent)

    assert (answer.status_code, refusal in answer.text) == (409, True)


def test_a_sign_in_retries_only_the_works_that_wait_for_that_account(box, repo, signed_in):
    need_agent("claude")
    ours, other = (box.profile("claude", account=account) for account in ("ours", "other"))
    project = box.project(repo)
    works = [box.work(project, explorer=profile) for profile in (ours, other)]
    for work in works:
        assert "is not signed in" in work.waits("environment")
    page = Page(signed_in, f"/works/{works[0].id}/")
    assert page.find(f"a[@href='/agents/{ours}/']", "Sign in")
    assert page.find("button", "Retry")

    retried = note_signed_in(profile=Profile.objects.get(name=ours), actor=Actor("cli", Scope.OWNER))

    assert [work.id for work in retried] == [works[0].id]


def test_a_screen_is_read_as_a_terminal_would_show_it():
    first = "See https://example.com/terms.\r\n● one\r\n○ two\r\n"
    redrawn = "\x1b[2A\x1b[J\x1b[1mOpen\x1b[0m\x1b[6Ghttps://example.com/auth?state=AAAA-BBBB\r\nCode: WXYZ-12345"

    assert Screen(screen_text(first.encode())).has_menu
    screen = Screen(screen_text((first + redrawn).encode()))
    assert (screen.link, screen.host) == ("https://example.com/auth?state=AAAA-BBBB", "example.com")
    assert (screen.code, screen.has_menu) == ("WXYZ-12345", False)
