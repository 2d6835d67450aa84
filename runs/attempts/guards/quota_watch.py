"""Tracks an Attempt's quota: stores the usage that its agent reports, and detects a long, silent wait to retry."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.utils import timezone

from runs.acp.recorder import Recorder
from runs.acp.usage_windows import Window
from runs.agents import accounts
from runs.agents.launch import LaunchPlan
from runs.agents.session import Session
from runs.failures import Failure
from runs.failures.classify import LONGEST_OVERLOAD, provider_failure
from runs.failures.reset_times import is_plausible, reset_time
from runs.harnesses.base import retries_of
from runs.harnesses.retries import Retry, TurnSoFar
from runs.lifecycle.claims import Claim
from works.config.profiles import account_of

# An agent may wait out a per-minute rate limit. A longer wait ends the Attempt, so that failover can decide.
LONGEST_SLEEP = timedelta(seconds=65)
# An agent that has another key or provider switches to it within this time.
GRACE = timedelta(seconds=1)
CHECK_INTERVAL_S = 1


class QuotaWatch:
    def __init__(self, plan: LaunchPlan, recorder: Recorder) -> None:
        self._plan = plan
        self._recorder = recorder
        self._stored: dict[str, Window] = {}
        self._checked_at = float("-inf")

    def check_retry_wait(self, session: Session) -> Failure | None:
        """Return the provider's error if the agent means to wait it out for too long."""
        if not session.in_turn or time.monotonic() - self._checked_at < CHECK_INTERVAL_S:
            return None
        self._checked_at, now = time.monotonic(), timezone.now()
        retry = self._pending_retry(session)
        if retry is None or now - retry.failed_at < GRACE:
            return None
        failure = provider_failure(retry.error, now)
        sleeps_long = any(moment and moment > now + LONGEST_SLEEP for moment in (retry.due_at, failure.resets_at))
        has_tried_enough = failure.cause == "quota" and retry.failures > retries_of(self._plan.profile)
        return self._with_due_time(failure, retry) if sleeps_long or has_tried_enough else None

    async def logged_failure(self, session: Session) -> Failure | None:
        """Return the provider's error if the agent ended its turn without passing it on."""
        so_far = self._so_far(session)
        return await asyncio.to_thread(self._plan.harness.logged_failure, so_far) if so_far else None

    def collect_windows(self, session: Session) -> None:
        if so_far := self._so_far(session):
            self._recorder.add_windows(self._plan.harness.usage_windows(so_far))

    def with_reset_time(self, failure: Failure, session: Session) -> Failure:
        """Add the reset time from the agent's usage reports or retries. An error's text rounds it, or has none."""
        if failure.cause != "quota":
            return failure
        now = timezone.now()
        with suppress(KeyError, ValueError, OSError, ZoneInfoNotFoundError):
            zone = ZoneInfo(self._plan.command.env["TZ"].removeprefix(":"))
            failure = replace(failure, resets_at=reset_time(failure.detail, now, zone) or failure.resets_at)
        for window in self._recorder.windows.values():
            if window.exhausted and window.resets_at and is_plausible(window.resets_at, now):
                family = failure.model_family or window.model_family
                one_model = failure.one_model or window.one_model
                return replace(failure, resets_at=window.resets_at, one_model=one_model, model_family=family)
        retry = self._pending_retry(session)
        return self._with_due_time(failure, retry) if retry else failure

    def cool_down(self, failure: Failure, session: Session, claim: Claim) -> None:
        """Start a cooldown for a quota that ran out without failing the Attempt."""
        profile, detail = self._plan.profile, self._plan.masker.data(failure.detail)
        failure = replace(self.with_reset_time(failure, session), detail=detail)
        with claim.transaction():
            accounts.cool_down(account_of(profile), profile.model, failure, claim.actor)

    @property
    def has_unsaved_windows(self) -> bool:
        return self._recorder.windows != self._stored

    def store(self, claim: Claim) -> None:
        windows = dict(self._recorder.windows)
        if changed := [window for name, window in windows.items() if window != self._stored.get(name)]:
            with claim.transaction():
                accounts.record_windows(self._plan.profile, changed, claim.actor)
        self._stored = windows

    def _so_far(self, session: Session) -> TurnSoFar | None:
        turn = self._recorder.latest_turn
        return TurnSoFar(turn, self._plan.config_dir, session.id) if turn else None

    def _pending_retry(self, session: Session) -> Retry | None:
        so_far = self._so_far(session)
        return self._plan.harness.pending_retry(so_far) if so_far else None

    def _with_due_time(self, failure: Failure, retry: Retry) -> Failure:
        # A near time may be the agent's own backoff, which says nothing of the quota.
        if retry.due_at is None or not is_plausible(retry.due_at, timezone.now() + LONGEST_SLEEP):
            return failure
        if failure.cause == "overload" and retry.due_at < timezone.now() + LONGEST_OVERLOAD:
            return failure
        # An agent may pass on only the provider's message, which need not say that its status was 429.
        return replace(failure, cause="quota", resets_at=max(retry.due_at, failure.resets_at or retry.due_at))
