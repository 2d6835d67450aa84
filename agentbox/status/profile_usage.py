"""Adds up each Profile's Attempts and failovers, at a cost that does not grow with the history."""

import re
from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.db.models import QuerySet

from agentbox.status.running_total import RunningTotal
from agentbox.status.usage import Total, total_of
from works.models import Attempt, Decision
from works.models.history import FAILOVERS


@dataclass
class EndedAttempts:
    """What ended Attempts used. Prometheus counters must never fall, so these avoid floats, whose sums vary."""

    by_status: Counter[str] = field(default_factory=Counter)
    active_ms: int = 0
    tokens: int | None = None
    # By currency.
    costs: dict[str, Decimal] = field(default_factory=dict)
    # How many Attempts these sums lack, wholly or in part.
    unknown_tokens: int = 0
    unknown_cost: int = 0

    def add(self, status: str, active_s: float, usage: Mapping[str, Any]) -> None:
        self.by_status[status] += 1
        self.active_ms += round(active_s * 1000)
        tokens, cost, currency = usage.get("total_tokens"), usage.get("cost"), (usage.get("currency") or "").upper()
        if tokens is not None:
            self.tokens = (self.tokens or 0) + max(tokens, 0)
        self.unknown_tokens += tokens is None or bool(usage.get("partial"))
        if cost is not None and cost >= 0 and re.fullmatch("[A-Z]{3}", currency):
            self.costs[currency] = self.costs.get(currency, 0) + Decimal(str(cost))
        else:
            self.unknown_cost += 1


@dataclass(frozen=True)
class ProfileUsage:
    attempts: int = 0
    total: Total = field(default_factory=lambda: total_of([]))
    ended: EndedAttempts = field(default_factory=EndedAttempts)


def running_by_profile() -> Counter[str]:
    return Counter(Attempt.objects.filter(status=Attempt.Status.RUNNING).values_list("profile", flat=True))


def usage_by_profile() -> dict[str, ProfileUsage]:
    """In the order of each Profile's latest Attempt."""
    running = Attempt.objects.filter(status=Attempt.Status.RUNNING).values_list("created_at", flat=True)
    return _USAGE.read(still_changing=running)


def failovers_by_profile() -> Counter[str]:
    """How often each Profile was left for another."""
    return _FAILOVERS.read()


def _with_attempts(sums: dict[str, ProfileUsage], attempts: QuerySet[Attempt]) -> dict[str, ProfileUsage]:
    rows: dict[str, list[Any]] = {}
    for profile, *row in (
        attempts.order_by("created_at").values_list("profile", "status", "active_s", "usage").iterator()
    ):
        rows[profile] = rows.pop(profile, [])
        rows[profile].append(row)
    added = dict(sums)
    for profile, found in rows.items():
        before = added.pop(profile, ProfileUsage())
        ended = deepcopy(before.ended)
        for status, active_s, usage in found:
            if status != Attempt.Status.RUNNING:
                ended.add(status, active_s, usage or {})
        added[profile] = ProfileUsage(
            before.attempts + len(found), before.total + total_of(row[-1] for row in found), ended
        )
    return added


def _with_failovers(counts: Counter[str], decisions: QuerySet[Decision]) -> Counter[str]:
    return counts + Counter(data["previous"] for data in decisions.values_list("data", flat=True).iterator())


_USAGE = RunningTotal[dict[str, ProfileUsage]](Attempt.objects.all(), _with_attempts, {})
_FAILOVERS = RunningTotal(Decision.objects.filter(FAILOVERS), _with_failovers, Counter[str]())
