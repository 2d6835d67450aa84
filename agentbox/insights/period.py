"""The period and the Project that a report covers, and how a person types its bounds."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from django.db.models import Q
from django.utils import timezone

from works.errors import Invalid
from works.system.lookups import besides

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_EXAMPLES = "Give a span such as 30m, 12h, 7d or 2w, a date such as 2027-01-31, or a time such as 2027-01-31T22:00Z."
# Converting between time zones overflows at both ends of the calendar.
_YEARS = range(1970, 9000)


@dataclass(frozen=True)
class Period:
    """From `since` up to but not including `until`. None leaves that end open."""

    since: datetime | None = None
    until: datetime | None = None
    # The time zone in which days end.
    zone: tzinfo = UTC
    project: str = ""

    def __post_init__(self) -> None:
        if self.since and self.until and self.until < self.since:
            raise Invalid("until", "The period ends before it begins.")

    def covers(self, field: str = "created_at") -> Q:
        bounds = {f"{field}__gte": self.since, f"{field}__lt": self.until}
        return Q(**{name: bound for name, bound in bounds.items() if bound})

    def in_project(self, field: str = "project") -> Q:
        """Avoids the Project's index, since in a long history the period is the more selective condition."""
        return besides(**{field: self.project}) if self.project else Q()


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def parse_bound(name: str, typed: str, zone: tzinfo) -> datetime:
    """Read `since` or `until`. A span counts back from now, and a date stands for that whole day."""
    with suppress(ValueError, OverflowError):
        if span := re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhdw])", typed.lower()):
            moment = timezone.now() - timedelta(**{_UNITS[span[2]]: float(span[1])})
        elif re.fullmatch(r"\d{4}-\d\d-\d\d", typed):
            moment = start_of(date.fromisoformat(typed) + timedelta(days=name == "until"), zone)
        else:
            # In a query, an offset's plus sign arrives as a space unless it is escaped.
            moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", typed))
        if moment.year in _YEARS:
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    raise Invalid(name, f"“{typed[:60]}” is not a time from 1970 on. {_EXAMPLES}")
