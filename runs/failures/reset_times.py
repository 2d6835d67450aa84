"""Reads from a provider's error when its quota resets."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# No quota's window is longer than a month, so a later time is a misreading.
HORIZON = timedelta(days=35)
# A time of day that has only just passed is today's: the clocks differ, or the agent reported it late.
JUST_PASSED = timedelta(minutes=10)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNIT_SECONDS = {
    "ms|msecs?|milliseconds?": 0.001,
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86400,
    "w|weeks?": 7 * 86400,
}
# Hours from UTC. "PT" and "ET" follow daylight saving time.
_ABBREVIATIONS: dict[str, float | str] = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "PT": "America/Los_Angeles",
    "ET": "America/New_York",
}

_LEAD = (
    r"\b(?:resets?|again|retry(?:ing)?|renews?|renewed|refresh(?:es|ed)?|regain[ ]access|available|until|wait)\b"
    r"(?:[ :]+(?:at|on|in|after|for|about|approximately|less[ ]than)\b)*[ :~]+"
)
_SPAN = rf"(\d{{1,9}}(?:\.\d+)?|an? ) ?({'|'.join(_UNIT_SECONDS)})(?![a-z])"
_SPANS = rf"((?:{_SPAN}[ ,]*(?:and )?)+)"
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"\d\d?(?![\d:])(?:st|nd|rd|th)?"
_MOMENT = re.compile(
    rf"""{_LEAD}
    (?:(?P<weekday>today|tomorrow|(?:{"|".join(_WEEKDAYS)})(?:[a-z]{{0,3}}day)?)\b,?[ ])?
    (?:
        (?P<iso>\d{{4}}-\d\d-\d\d)
        | (?P<named>{_MONTH}[ ]{_DAY}|{_DAY}[ ]{_MONTH})(?:,?[ ](?P<year>\d{{4}})\b)?
    )?
    (?:
        (?:T|,?[ ])?(?:at[ ])?
        (?P<hour>\d\d?)(?=:\d\d|[ ]?[ap]\.?m\b)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?)?
        (?:[ ]?(?P<half>[ap])\.?m\b\.?)?
    )?
    (?:
        [ ]?\(?(?:UTC|GMT)?(?P<offset>[+-]\d\d?(?::?\d\d)?)\b
        | [ ]?\(?(?P<abbreviation>(?-i:{"|".join(_ABBREVIATIONS)}))\b(?!/)
        | [ ]\((?P<place>[a-z]+/[\w/+-]+)\)
    )?""",
    re.IGNORECASE | re.VERBOSE,
)
# The names of fields and headers, as in `"resets_at": 1798811108` or `retry-after: 3600`.
_EPOCH = re.compile(r"(?:\||resets?(?:[_ ]?(?:at|time))?\W+)(\d{10})(?:\d{3})?\b", re.IGNORECASE)
_TIMESTAMP = re.compile(r"reset\w*\W+(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d))", re.IGNORECASE)
_DELAY = re.compile(
    rf"(?:retry[_-]?(?:after|delay)(?:_seconds)?|resets?_?(?:delay|(?:in|after)_seconds))\W+"
    rf"(?:{_SPANS}|(?P<seconds>\d{{1,9}}(?:\.\d+)?)\b)",
    re.IGNORECASE,
)


def reset_time(text: str, now: datetime, zone: tzinfo | None = None) -> datetime | None:
    """Return the reset time that the text states, if any. `zone` is the agent's, if it is not this machine's."""
    moments = _stated_times(re.sub(r"\s+", " ", text), now, zone)
    return next((moment.astimezone(UTC) for moment in moments if is_plausible(moment, now)), None)


def is_plausible(moment: datetime, now: datetime) -> bool:
    return now < moment < now + HORIZON


def _stated_times(text: str, now: datetime, zone: tzinfo | None) -> Iterator[datetime]:
    """The most exact kinds come first."""
    for match in _EPOCH.finditer(text):
        yield datetime.fromtimestamp(int(match[1]), UTC)
    for match in _TIMESTAMP.finditer(text):
        with suppress(ValueError):
            yield datetime.fromisoformat(match[1])
    for match in _DELAY.finditer(text):
        yield _after(match[1] or f"{match['seconds']}s", now)
    for match in re.finditer(_LEAD + _SPANS, text, re.IGNORECASE):
        yield _after(match[1], now)
    for match in _MOMENT.finditer(text):
        with suppress(ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
            yield from _readings(match, now, _zone_in(match) or zone or _machine_zone())


def _after(spans: str, now: datetime) -> datetime:
    seconds = sum(
        (float(count) if count[0].isdigit() else 1) * size
        for count, unit in re.findall(_SPAN, spans.lower())
        for names, size in _UNIT_SECONDS.items()
        if re.fullmatch(names, unit)
    )
    return now + timedelta(seconds=min(seconds, HORIZON.total_seconds()))


def _readings(match: re.Match[str], now: datetime, zone: tzinfo) -> Iterator[datetime]:
    """The next moment that fits the words. They may leave out the year or the day, and an hour may come twice."""
    hour = int(match["hour"] or 0)
    if half := match["half"]:
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    clock = time(hour, int(match["minute"] or 0), int(match["second"] or 0))
    fitting = sorted(
        datetime.combine(day, clock.replace(fold=fold), zone).astimezone(UTC)
        for day in _days(match, now.astimezone(zone).date())
        for fold in (0, 1)
    )
    for moment in [moment for moment in fitting if moment > now - JUST_PASSED][:1]:
        # Agents drop the seconds, so a reset in the current minute is at the end of that minute.
        yield moment if moment > now or match["second"] else moment + timedelta(minutes=1)


def _days(match: re.Match[str], today: date) -> list[date]:
    if match["iso"]:
        return [date.fromisoformat(match["iso"])]
    near = [today + timedelta(days=count) for count in range(-1, HORIZON.days + 1)]
    if named := (match["named"] or "").lower():
        month = next(number for number, name in enumerate(_MONTHS, 1) if name in named)
        wanted = (month, int(re.sub(r"\D", "", named)))
        return [day for day in near if (day.month, day.day) == wanted and match["year"] in (None, str(day.year))]
    word = (match["weekday"] or "").lower()
    if not match["hour"]:
        return []
    if word in ("today", "tomorrow"):
        return [today + timedelta(days=word == "tomorrow")]
    return [day for day in near if word[:3] in ("", _WEEKDAYS[day.weekday()])]


def _zone_in(match: re.Match[str]) -> tzinfo | None:
    if offset := match["offset"]:
        digits = offset[1:].replace(":", "")
        hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
        return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if offset[0] == "-" else 1))
    named = _ABBREVIATIONS.get(match["abbreviation"], match["place"])
    if named is None:
        return None
    return ZoneInfo(named) if isinstance(named, str) else timezone(timedelta(hours=named))


def _machine_zone() -> tzinfo:
    """The zone that agents print their times in. This process itself runs in UTC."""
    with suppress(OSError, ValueError), open("/etc/localtime", "rb") as file:
        return ZoneInfo.from_file(file)
    return UTC
