"""Keeps each session in a signed cookie, and refuses the cookie of a session that was signed out.

So the database and its backups hold nothing that signs anyone in, and yet a copy of a cookie ends with its session.
"""

from typing import Any

from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends import signed_cookies
from django.http import HttpRequest

from agentbox.auth.people import SIGNED_OUT, note_session
from works.models import LedgerEntry
from works.models.base import new_id

# An earlier version's cookie has no id. All such cookies of a person count as one session.
_ID = "session"


class SessionStore(signed_cookies.SessionStore):
    def load(self) -> dict[str, Any]:
        data = super().load()
        if auth.SESSION_KEY not in data:
            return data
        sign_outs = LedgerEntry.objects.filter(entity="user", entity_id=data[auth.SESSION_KEY], action=SIGNED_OUT)
        return {} if sign_outs.filter(new__session=data.get(_ID, "")).exists() else data


def begin_session(request: HttpRequest, person: User) -> None:
    auth.login(request, person)
    request.session.setdefault(_ID, new_id())


def end_session(request: HttpRequest) -> None:
    """The ledger row also closes the streams of the browser's other tabs."""
    person = User.objects.get(username=request.user.get_username())
    note_session(person, SIGNED_OUT, session=request.session.get(_ID, ""))
    auth.logout(request)
