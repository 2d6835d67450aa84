"""Classifies what went wrong, from the words and codes that agents use."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from works.vocabulary import FailureClass

AUTH_REQUIRED = -32000


@dataclass(frozen=True)
class Failure:
    failure_class: FailureClass
    detail: str
    cause: Literal["quota", "sign_in", ""] = ""
    resets_at: datetime | None = None
    gaps: tuple[str, ...] = ()


class AgentFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.detail)
        self.failure = failure


_QUOTA = re.compile(
    r"(?<![\w./-])(?<!\w:)(429|402)\b|rate.?limit|usage.?limit|quota|too many "
    r"requests|resource.?exhausted|credit|billing"
    r"|hit your .{0,30}limit|limit reached|insufficient.?balance",
    re.IGNORECASE,
)
_SIGN_IN = re.compile(
    (
        r"(?<![\w./-])(?<!\w:)40[13]\b|unauthori[sz]ed|authenticat|api.?key|not (logged|signed) in|(log|sign) "
        r"?in again|token.{0,20}expired"
    ),
    re.IGNORECASE,
)
_PROVIDER = re.compile(
    r"\b(HTTP|status|error)\W{0,3}[45]\d\d\b|\b5(00|02|03|04|29)\b|overloaded|server.?error|api.?error|api call failed"
    r"|model.{0,40}not.?found|connection error|unable to connect|fetch failed",
    re.IGNORECASE,
)
# A whole message that is a provider's notice. Prose about rate limits doesn't start this way.
_NOTICE = re.compile(
    r"\W*(error\W+)?("
    r"you(.ve| have) (hit|reached|exceeded) your .{0,40}(limit|quota)|you exceeded your current quota"
    r"|([\w-]+ ){0,3}((usage|rate|session|weekly) limit|quota) (was |has been )?(reached|exceeded|exhausted)"
    r"|(you('re| are) )?out of (quota|credits|extra usage)|credit balance is too low"
    r"|(API Error|HTTP)\W+(401|429|5\d\d)\b|429 too many requests)",
    re.IGNORECASE,
)
_LONGEST_NOTICE = 500


def provider_failure(text: str, now: datetime) -> Failure:
    """For text that is known to be the provider's error."""
    text = text.strip()[:2000]
    if _QUOTA.search(text):
        return Failure(FailureClass.PROVIDER, text, "quota", reset_time(text, now))
    return Failure(FailureClass.PROVIDER, text, "sign_in" if _SIGN_IN.search(text) else "")


def classify_error(code: int, text: str, now: datetime) -> Failure:
    """For an error that the agent answered a request with."""
    if code == AUTH_REQUIRED and not _QUOTA.search(text):
        return Failure(FailureClass.PROVIDER, text[:2000], "sign_in")
    if 400 <= code < 600:
        return provider_failure(f"HTTP {code}: {text}", now)
    if _QUOTA.search(text) or _SIGN_IN.search(text) or _PROVIDER.search(text):
        return provider_failure(text, now)
    return Failure(FailureClass.INFRASTRUCTURE, f"The agent answered with an error: {text[:2000]}")


def classify_notice(text: str, now: datetime) -> Failure | None:
    """For the last words of a turn that ended normally, but without a report."""
    text = text.strip()
    return provider_failure(text, now) if len(text) <= _LONGEST_NOTICE and _NOTICE.match(text) else None


_UNIT_SECONDS = {"ms": 0.001, "d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN = r"(\d{1,6}(?:\.\d+)?) ?(ms|d|h|m|s)[a-z]*"


def reset_time(text: str, now: datetime) -> datetime | None:
    """When the provider says the quota is back, if it does, and if that is believable."""
    with suppress(ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        moment = _stated_time(text, now)
        if moment and now < moment < now + timedelta(days=35):
            return moment.astimezone(UTC)
    return None


def _machine_zone() -> ZoneInfo:
    """The zone that agents print their times in. This process itself runs in UTC."""
    with open("/etc/localtime", "rb") as file:
        return ZoneInfo.from_file(file)


def _stated_time(text: str, now: datetime) -> datetime | None:
    if match := re.search(r"(?:\||resets?_?at\W+)(\d{10})\b", text, re.IGNORECASE):
        return datetime.fromtimestamp(int(match[1]), UTC)
    if match := re.search(
        r"(?:reset|again)\D{0,20}(\d{4}-\d\d-\d\d[T ][\d:.]*\d(?:Z|[+-]\d\d:?\d\d))", text, re.IGNORECASE
    ):
        return datetime.fromisoformat(match[1])
    if match := re.search(rf"(?:again|retry|resets?) (?:in|after) ((?:{_SPAN}[ ,]*(?:and )?)+)", text, re.IGNORECASE):
        spans = re.findall(_SPAN, match[1].lower())
        return now + timedelta(seconds=sum(float(count) * _UNIT_SECONDS[unit] for count, unit in spans))
    if match := re.search(
        r"(?:resets?|again)(?: at)? (\d\d?)(?::(\d\d))? ?([ap])m(?: \(([\w/+-]+)\))?", text, re.IGNORECASE
    ):
        local = now.astimezone(ZoneInfo(match[4]) if match[4] else _machine_zone())
        hour = int(match[1]) % 12 + (12 if match[3].lower() == "p" else 0)
        moment = local.replace(hour=hour, minute=int(match[2] or 0), second=0, microsecond=0)
        return moment if moment > local else moment + timedelta(days=1)
    return None
