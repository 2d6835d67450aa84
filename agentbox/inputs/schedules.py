"""Request serializers for Schedules, Findings and templates."""

import math
from collections.abc import Callable
from typing import Any

from rest_framework import serializers as s

from agentbox.inputs.fields import LONG_TEXT, Input, Prose, number, project_reference, text, texts, validated, version
from agentbox.inputs.works import WorkInput
from schedules.models import Schedule
from schedules.triggers import checked_cron, checked_timezone
from works.errors import Invalid
from works.vocabulary import Grant
from works.workflows.definitions import UNATTENDED_WORKFLOWS

YEAR_MINUTES = 366 * 24 * 60


class ReplacedWhole(Input):
    """A nested object that a PATCH replaces entirely, so it is validated as in a POST."""

    def run_validation(self, data: Any = s.empty) -> Any:
        is_patched = self.parent is not None and data not in (s.empty, None)
        return validated(type(self), data) if is_patched else super().run_validation(data)


def _validate_with(check: Callable[[str], str], typed: str) -> str:
    try:
        return check(typed)
    except Invalid as error:
        raise s.ValidationError(error.detail) from error


class TriggerInput(ReplacedWhole):
    cron = s.CharField(required=False, max_length=500)
    timezone = s.CharField(
        required=False, max_length=100, help_text="For `cron`, and for the times on its page. By default UTC."
    )
    every_minutes = number(
        1,
        YEAR_MINUTES,
        error_messages=dict.fromkeys(("invalid", "min_value"), "Give a whole number of minutes, at least 1."),
    )
    on_commit = s.BooleanField(required=False)

    def validate_cron(self, cron: str) -> str:
        return _validate_with(checked_cron, cron)

    def validate_timezone(self, timezone: str) -> str:
        return _validate_with(checked_timezone, timezone)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        kinds = [name for name in ("cron", "every_minutes", "on_commit") if attrs.get(name)]
        if len(kinds) != 1:
            raise s.ValidationError("Give exactly one of cron, every_minutes and on_commit.")
        zone = attrs.get("timezone", "UTC")
        return {kinds[0]: attrs[kinds[0]]} | ({"timezone": zone} if "cron" in kinds or zone != "UTC" else {})


class SavedWorkInput(ReplacedWhole, WorkInput):
    """The fields of a Work that a template or a Schedule can store."""

    project = start = depends_on = portfolio = supersedes = None  # type: ignore[assignment]
    issue = attachments = template = None  # type: ignore[assignment]
    objective = Prose(required=False, allow_blank=True, max_length=LONG_TEXT)


class TemplateInput(Input):
    name = s.CharField(max_length=100)
    work = SavedWorkInput()


class ScheduledWorkInput(SavedWorkInput):
    base = None  # type: ignore[assignment]
    workflow = s.ChoiceField(list(UNATTENDED_WORKFLOWS), required=False)
    priority = number(3, 4, error_messages={"min_value": "A Schedule's Works run at priority 3 or 4."})

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.pop("merge_when_green", False):
            raise s.ValidationError({"merge_when_green": "A Schedule's Works never merge by themselves."})
        return attrs


class NullableInput(Input):
    """An Input that keeps an explicit null, which means "no limit" or "never"."""

    def to_internal_value(self, data: Any) -> Any:
        given = super().to_internal_value(data)
        return given | {name: None for name, value in data.items() if value is None and self.fields[name].allow_null}


def _positive(amount: float) -> None:
    if not 0 < amount < math.inf:
        raise s.ValidationError("Give more than 0, or nothing for no limit.")


class LimitsInput(NullableInput):
    minutes = s.FloatField(required=False, allow_null=True, validators=[_positive])
    attempts = number(1, 1_000_000, allow_null=True)
    cost = s.FloatField(required=False, allow_null=True, validators=[_positive])


class PolicyInput(NullableInput):
    hourly = LimitsInput(required=False)
    daily = LimitsInput(required=False)
    max_failures = number(1, 1000)
    backoff_minutes = number(0, 24 * 60)
    cooldown_minutes = number(0, YEAR_MINUTES)
    catch_up = s.BooleanField(required=False)
    stop_at = s.DateTimeField(required=False, allow_null=True)
    stop_after = number(1, 1_000_000, allow_null=True)
    stop_when_green = s.BooleanField(required=False)
    grants = s.ListField(child=s.ChoiceField(Grant.choices), required=False)
    checks = texts(100)
    promote_after = number(2, 1000, allow_null=True)


class ScheduleInput(Input):
    project = project_reference()
    name = s.CharField(max_length=150, error_messages=dict.fromkeys(("blank", "required"), "Give it a name."))
    kind = s.ChoiceField(
        Schedule.Kind.choices, error_messages={"invalid_choice": f"Use one of {', '.join(Schedule.Kind.values)}."}
    )
    trigger = TriggerInput()
    work = ScheduledWorkInput(required=False)
    shadow = s.BooleanField(required=False)
    paused = s.BooleanField(required=False)
    policy = PolicyInput(required=False)
    version = version()


class PreviewInput(Input):
    trigger = TriggerInput()
    after = s.DateTimeField(required=False)
    count = number(1, 1000)

    def validate_after(self, after: Any) -> Any:
        if not 1970 <= after.year <= 5000:
            raise s.ValidationError("Give a time between the years 1970 and 5000.")
        return after


class DismissInput(Input):
    reason = text(10_000)
