"""Each account's standing: its usage windows, its cooldowns, and the Works that wait for it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from runs.models import Cooldown, UsageWindow
from works.config.profiles import account_of
from works.models import Profile, Work
from works.vocabulary import Status

# How long a usage window is shown if the agent reported no reset time.
UNDATED_WINDOW = timedelta(days=1)


@dataclass
class Account:
    name: str
    profiles: list[str] = field(default_factory=list)
    cooldown: Cooldown | None = None
    model_cooldowns: list[Cooldown] = field(default_factory=list)
    windows: list[UsageWindow] = field(default_factory=list)
    waiting: list[Work] = field(default_factory=list)

    @property
    def cooling_until(self) -> datetime | None:
        return self.cooldown.until if self.cooldown else None

    @property
    def cooldowns(self) -> list[Cooldown]:
        return [*filter(None, [self.cooldown]), *self.model_cooldowns]


def all_accounts() -> list[Account]:
    """The accounts that a Profile uses, by name."""
    now = timezone.now()
    names = {profile.name: account_of(profile) for profile in Profile.objects.order_by("name")}
    accounts = {name: Account(name) for name in sorted(set(names.values()))}
    for profile, name in names.items():
        accounts[name].profiles.append(profile)
    for cooldown in Cooldown.objects.filter(account__in=accounts, until__gt=now).order_by("model"):
        if cooldown.model:
            accounts[cooldown.account].model_cooldowns.append(cooldown)
        else:
            accounts[cooldown.account].cooldown = cooldown
    # Once a window has reset, its usage is unknown again.
    is_current = Q(resets_at__gt=now) | Q(resets_at=None, reported_at__gt=now - UNDATED_WINDOW)
    for window in UsageWindow.objects.filter(is_current, account__in=accounts).order_by("name"):
        accounts[window.account].windows.append(window)
    for work in _awaiting_quota():
        for name in {names[profile] for profile in _awaited_profiles(work) if profile in names}:
            accounts[name].waiting.append(work)
    return list(accounts.values())


def _awaiting_quota() -> list[Work]:
    works = Work.objects.filter(status__in=(Status.WAITING, Status.QUEUED), awaits_quota=True)
    return sorted(works.prefetch_related("bindings"), key=lambda work: work.created_at)


def _awaited_profiles(work: Work) -> list[str]:
    """A queued Work waits for its bound Profile only. A waiting Work's retry can also take a fallback."""
    return [
        name
        for binding in work.bindings.all()
        if binding.seat == work.seat
        for name in (
            binding.profile,
            *([*binding.preferred, *binding.fallbacks] if work.status == Status.WAITING else []),
        )
    ]
