"""Reads a subscription's usage from Codex's session file, since its adapter sends none."""

import glob
from contextlib import suppress

from pydantic import AliasPath, AwareDatetime, BaseModel, Field, ValidationError

from runs.acp.usage_windows import Window
from runs.harnesses.retries import TurnSoFar

_TAIL_BYTES = 1 << 20
_SPANS = {24 * 60: "daily", 7 * 24 * 60: "weekly", 30 * 24 * 60: "monthly"}


class _Meter(BaseModel):
    used_percent: float = Field(ge=0, le=1000)
    window_minutes: int | None = Field(None, gt=0, lt=10**7)
    resets_at: AwareDatetime | None = None

    @property
    def span(self) -> str:
        return _SPANS.get(self.window_minutes, f"{self.window_minutes / 60:g}-hour") if self.window_minutes else "usage"


class _Limits(BaseModel):
    # Any other than "codex" is one model's.
    limit_id: str | None = Field(None, pattern=r"^[\w.-]+$", max_length=60)
    limit_name: str | None = Field(None, pattern=r"^[\w. -]+$", max_length=60)
    primary: _Meter | None = None
    secondary: _Meter | None = None
    has_credits: bool = Field(False, validation_alias=AliasPath("credits", "has_credits"))
    is_unlimited: bool = Field(False, validation_alias=AliasPath("credits", "unlimited"))

    def windows(self) -> list[Window]:
        one_model, owner = self.limit_id not in (None, "codex"), self.limit_name or self.limit_id
        return [
            Window(
                name=f"{self.limit_id or 'codex'}_{place}",
                label=f"{meter.span.capitalize()}{f' {owner}' if one_model else ''} limit",
                used=meter.used_percent / 100,
                resets_at=meter.resets_at,
                exhausted=meter.used_percent >= 100 and not (self.has_credits or self.is_unlimited),
                one_model=one_model,
            )
            for place, meter in (("primary", self.primary), ("secondary", self.secondary))
            if meter
        ]


class _Line(BaseModel):
    timestamp: AwareDatetime
    limits: _Limits = Field(validation_alias=AliasPath("payload", "rate_limits"))


def windows_in_session(so_far: TurnSoFar) -> list[Window]:
    """The turn's reports, oldest first."""
    windows = []
    log = so_far.tail_of(f"sessions/*/*/*/rollout-*{glob.escape(so_far.session_id)}.jsonl", _TAIL_BYTES)
    for text in log.splitlines():
        with suppress(ValidationError):
            if b'"rate_limits"' in text and so_far.is_since_start((line := _Line.model_validate_json(text)).timestamp):
                windows += line.limits.windows()
    return windows
