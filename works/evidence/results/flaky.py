"""Lists the tests and checks of a Project that recently both failed and passed on one commit."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from works.models import Project

DAYS = 30
MAX_LISTED = 50


@dataclass
class Flaky:
    check: str
    # Empty if the check names no JUnit report, or failed outside its tests.
    test: str
    last_at: datetime
    times: int = 0


def flaky_tests(project: Project) -> list[Flaky]:
    """The most frequent first."""
    runs = project.check_runs.filter(flaky=True, purpose="", created_at__gt=timezone.now() - timedelta(days=DAYS))
    found: dict[tuple[str, str], Flaky] = {}
    for check, tests, at in runs.order_by("-created_at").values_list("name", "flaky_tests", "created_at"):
        for test in tests or [""]:
            found.setdefault((check, test), Flaky(check, test, at)).times += 1
    return sorted(found.values(), key=lambda flaky: -flaky.times)[:MAX_LISTED]
