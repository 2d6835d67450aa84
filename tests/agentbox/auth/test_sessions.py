import pytest
from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends import signed_cookies

from agentbox.auth.tokens import owner
from tests.support.clients.people import opened, signed_in_as

pytestmark = pytest.mark.no_worker

ADDRESSES = ("/", "/api/v1/works/", "/admin/")


def opens(client):
    return [address for address in ADDRESSES if client.get(address).status_code == 200]


def as_first_owner(box):
    return opened(box, box.cli("login").stdout.strip())


@pytest.mark.parametrize(
    "sign_in", [as_first_owner, lambda box: signed_in_as(box, "dana", "viewer")], ids=["owner", "viewer"]
)
def test_signing_out_ends_every_copy_of_the_cookie_and_no_other_session(box, sign_in):
    browser, other_browser = sign_in(box), sign_in(box)
    copy = box.client(cookies=dict(browser.cookies))
    assert opens(copy) == list(ADDRESSES)

    assert browser.post("/sign-out/").status_code == 302

    assert (opens(browser), opens(copy), opens(other_browser)) == ([], [], list(ADDRESSES))
    assert opens(sign_in(box)) == list(ADDRESSES)


def test_a_second_link_in_the_same_browser_continues_its_session(box):
    browser = as_first_owner(box)
    copy = box.client(cookies=dict(browser.cookies))
    browser.get(box.cli("login").stdout.strip())
    browser.headers["X-CSRFToken"] = browser.cookies[settings.CSRF_COOKIE_NAME]

    assert browser.post("/sign-out/").status_code == 302

    assert opens(copy) == []


def test_the_cookie_of_an_earlier_version_works_until_it_is_signed_out(box):
    current, earlier = as_first_owner(box), signed_cookies.SessionStore()
    earlier.update(
        {
            auth.SESSION_KEY: str(owner().pk),
            auth.BACKEND_SESSION_KEY: settings.AUTHENTICATION_BACKENDS[0],
            auth.HASH_SESSION_KEY: owner().get_session_auth_hash(),
        }
    )
    earlier.save()
    cookies = dict(current.cookies) | {settings.SESSION_COOKIE_NAME: earlier.session_key}
    browser, copy = box.client(cookies=cookies, headers=current.headers), box.client(cookies=cookies)
    assert opens(copy) == list(ADDRESSES)

    assert browser.post("/sign-out/").status_code == 302

    assert (opens(copy), opens(current)) == ([], list(ADDRESSES))
