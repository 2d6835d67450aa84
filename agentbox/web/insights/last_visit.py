"""Remembers in a cookie when this browser last showed Insights, so that a visit writes nothing to the database."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

# Coming back sooner, as after opening a Work, continues the same visit.
AWAY_AFTER = timedelta(minutes=30)
FIRST_SPAN = timedelta(hours=24)
KEPT_FOR = timedelta(days=365)


@dataclass(frozen=True)
class Visit:
    # The end of the previous visit. For the first visit, a day ago.
    since: datetime
    is_first: bool

    def remember(self, response: HttpResponse) -> None:
        value = f"{self.since.timestamp()}_{timezone.now().timestamp()}_{self.is_first:d}"
        response.set_signed_cookie(_cookie(), value, max_age=KEPT_FOR, httponly=True, samesite="Lax")


def visit_of(request: HttpRequest) -> Visit:
    now = timezone.now()
    with suppress(ValueError):
        *times, is_first = str(request.get_signed_cookie(_cookie(), "")).split("_")
        since, seen = (datetime.fromtimestamp(float(each), UTC) for each in times)
        return Visit(seen, is_first=False) if now - seen > AWAY_AFTER else Visit(since, is_first == "1")
    return Visit(now - FIRST_SPAN, is_first=True)


def _cookie() -> str:
    return f"{settings.SESSION_COOKIE_NAME}_looked"
