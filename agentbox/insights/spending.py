"""Adds up the Attempts that started in a period: in all, and by day, Project, Profile, Role or Work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from agentbox.insights.fate import Fate, fate_of
from agentbox.insights.period import Period
from agentbox.status.usage import Spend
from works.models import Attempt, Project, Work
from works.vocabulary import Role

GROUPINGS = ("day", "project", "profile", "role", "work")


@dataclass
class Group(Spend):
    # A date, an id, a Profile's name or a Role.
    key: str = ""
    name: str = ""
    # The part that went into Works that were dropped.
    never_merged: Spend = field(default_factory=Spend)


@dataclass(frozen=True)
class Spending:
    total: Group
    # By grouping. Days are in order, and the others have the costliest first.
    groups: dict[str, list[Group]]


def spending_in(period: Period, groupings: Sequence[str]) -> Spending:
    """The groups have no `name` yet. Call `named` on the groups that will be shown."""
    total = Group()
    groups: dict[str, dict[str, Group]] = {by: {} for by in groupings}
    attempts = Attempt.objects.filter(period.covers(), period.in_project("work__project"))
    columns = ("created_at", "work__project", "profile", "role", "work", "status", "usage", "active_s")
    for at, *others, status, usage, active_s, fate in attempts.values_list(*columns, fate_of("work__")).iterator():
        keys = dict(zip(GROUPINGS, (at.astimezone(period.zone).date().isoformat(), *others), strict=True))
        for by, found in groups.items():
            if keys[by] not in found:
                found[keys[by]] = Group(key=keys[by])
        for group in (total, *(found[keys[by]] for by, found in groups.items())):
            for spend in (group, group.never_merged) if fate == Fate.DROPPED else (group,):
                spend.add(usage, active_s, is_running=status == Attempt.Status.RUNNING)
    return Spending(total, {by: _in_order(by, found.values()) for by, found in groups.items()})


def named(by: str, groups: list[Group]) -> list[Group]:
    keys = [group.key for group in groups]
    names: dict[str, str] = dict(Role.choices) if by == "role" else {}
    if by == "project":
        names = dict(Project.objects.values_list("pk", "name"))
    elif by == "work":
        names = {key: work.title for key, work in Work.objects.only("objective").in_bulk(keys).items()}
    for group in groups:
        group.name = names.get(group.key, group.key)
    return groups


def _in_order(by: str, groups: Iterable[Group]) -> list[Group]:
    if by == "day":
        return sorted(groups, key=lambda group: group.key)
    return sorted(groups, key=lambda group: (-(group.cost_usd or 0), -(group.tokens or 0), -group.active_s, group.key))
