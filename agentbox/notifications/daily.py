"""The daily summary. Like every notice, it holds titles and figures, but no command and no output."""

from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from django.urls import reverse

from agentbox.insights.happenings import KINDS, happenings_in
from agentbox.insights.period import Period
from agentbox.insights.spending import spending_in
from agentbox.notifications.notices import Notice
from schedules.triggers import checked_timezone
from works.config import secrets
from works.errors import EnvironmentFault, Invalid

VARIABLE = "AGENTBOX_DAILY_SUMMARY"
LISTED = 5


def time_of_day() -> time | None:
    """When the summary goes out, with its time zone. None if it is off."""
    if not (typed := secrets.find(VARIABLE).strip()):
        return None
    clock, _, zone = typed.partition(" ")
    with suppress(ValueError, OverflowError, Invalid):
        hour, minute = map(int, clock.split(":"))
        return time(hour, minute, tzinfo=ZoneInfo(checked_timezone(zone.strip() or "UTC")))
    raise EnvironmentFault(f"{VARIABLE} is “{typed}”, but must be a time and a time zone, such as 08:00 Europe/Berlin.")


def daily_summary(now: datetime) -> list[Notice]:
    """The summary of the last day that has ended, unless nothing happened on it."""
    # The Insights page and `agentbox notify` explain a bad setting. Here it must not block the other notices.
    with suppress(EnvironmentFault):
        if at := time_of_day():
            today = now.astimezone(at.tzinfo).date()
            ends = [datetime.combine(today - timedelta(days=back), at).astimezone(UTC) for back in (2, 1, 0)]
            return _summary_of(*[end for end in ends if end <= now][-2:])
    return []


@lru_cache(maxsize=1)
def _summary_of(since: datetime, until: datetime) -> list[Notice]:
    period = Period(since, until)
    found, spent = happenings_in(period, most=LISTED), spending_in(period, ()).total
    if not (found.headline or spent.attempts):
        return []
    lines = []
    for kind, count in found.counts.items():
        titles = dict.fromkeys(f"- {each.work.title}, in {each.work.project.name}" for each in found.latest[kind])
        lines += [f"{KINDS[kind]}: {count}", *titles] if count else []
    if found.stuck_before:
        lines.append(f"Still waiting for you from earlier: {found.stuck_before}")
    lines.append(
        f"Cost {spent.total.cost_text}, tokens {spent.total.tokens_text}, agent minutes {spent.agent_minutes:,.0f}"
    )
    link = f"{reverse('insights')}?{urlencode({'since': f'{since:%Y-%m-%dT%H:%MZ}'}, safe=':')}"
    return [
        Notice(f"summary {until}", f"Daily summary: {found.headline or 'nothing has ended'}", "\n".join(lines), link)
    ]
