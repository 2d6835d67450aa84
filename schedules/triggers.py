"""When a Schedule is due."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from works.errors import Invalid

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
# Python's dates end soon after.
_LAST_YEAR = 9900
_FORM = "Give five fields, for minute, hour, day, month and weekday, as in 30 2 * * MON-FRI, or a name such as @daily."


@dataclass(frozen=True)
class Trigger:
    """One of a cron expression with its time zone, an interval, and new commits."""

    cron: str = ""
    timezone: str = "UTC"
    every_minutes: int = 0
    on_commit: bool = False

    def times_after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC, each later than the one before. An interval counts from `moment`."""
        if self.every_minutes:
            yield from (moment.astimezone(UTC) + timedelta(minutes=self.every_minutes * n) for n in count(1))
        elif self.cron:
            for local in _simulation(self.cron, moment.astimezone(ZoneInfo(self.timezone))):
                if local.year > _LAST_YEAR:
                    return
                # Started inside an hour that a clock change repeats, it begins with that hour's first pass.
                if (time := local.astimezone(UTC)) > moment:
                    yield (moment := time)

    def next_after(self, moment: datetime) -> datetime | None:
        return next(self.times_after(moment), None)

    def __str__(self) -> str:
        if self.cron:
            return f"{_simulation(self.cron, datetime.now(UTC)).explain()}, {self.timezone} time"
        if self.on_commit:
            return "On each new commit"
        units = (("day", 1440), ("hour", 60), ("minute", 1))
        unit, number = next((unit, self.every_minutes // size) for unit, size in units if not self.every_minutes % size)
        return f"Every {unit}" if number == 1 else f"Every {number} {unit}s"


def _simulation(cron: str, start: datetime) -> CronSim:
    return CronSim(_NICKNAMES.get(cron.lower(), cron), start)


def checked_cron(typed: str) -> str:
    cron = " ".join(typed.split())
    # A sixth field would be seconds.
    if cron.lower() not in _NICKNAMES and len(cron.split()) != 5:
        raise Invalid("cron", f"{cron} is not a cron expression. {_FORM}")
    try:
        first = next(_simulation(cron, datetime.now(UTC)), None)
    except (CronSimError, TypeError, ValueError) as error:
        raise Invalid("cron", f"{cron} is not valid, or never fires: {str(error).lower()}. {_FORM}") from error
    if first is None:
        raise Invalid("cron", f"{cron} never fires. Check its day, month and weekday.")
    return cron


@cache
def time_zones() -> dict[str, str]:
    """By their names in lower case."""
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def checked_timezone(typed: str) -> str:
    if zone := time_zones().get(typed.lower().replace(" ", "_")):
        return zone
    raise Invalid("timezone", f"There is no time zone {typed}. Give one such as Europe/Berlin or UTC.")
