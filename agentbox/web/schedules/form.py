"""The form for a Schedule."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.http import QueryDict
from django.urls import reverse

from agentbox.text import unmistakable
from agentbox.web.forms.editing import RecordForm
from agentbox.web.forms.fields import CODE, Criteria, Lines, Text, count, line, live_hint_from, switch
from agentbox.web.user_records import active_projects, agent_choices, own_projects
from schedules.models import Schedule
from schedules.policy import Policy
from schedules.triggers import checked_timezone
from works.config.versions import version_of
from works.planning.budgets import MEASURES, PERIODS
from works.vocabulary import ApprovalPolicy, Grant, Role
from works.workflows.definitions import UNATTENDED_WORKFLOWS

_WHEN = {"cron": "At set times", "every_minutes": "At an interval", "on_commit": "On each new commit"}
_WORK_FIELDS = ("objective", "criteria", "workflow", "approval_policy")
_POLICY_FIELDS = [name for name in Policy.model_fields if name not in PERIODS]
_BUDGETS = list(product(PERIODS, MEASURES))


def trigger_of(typed: Mapping[str, Any]) -> dict[str, Any]:
    when = typed.get("when", "")
    due = {when: typed.get(when, "")} if when in ("cron", "every_minutes") else {"on_commit": True}
    return due | {"timezone": typed.get("timezone") or "UTC"}


def _minutes(label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(label=f"{label}, in minutes", help_text=help_text, min_value=0)


class ScheduleForm(RecordForm):
    name = line("Name", autocomplete="off")
    project = forms.ChoiceField()
    kind = forms.ChoiceField(label="What it does", choices=Schedule.Kind.choices)
    when = forms.ChoiceField(choices=list(_WHEN.items()))
    cron = line("Times", "Minute, hour, day, month and weekday, as for cron.", **CODE)
    timezone = line("Time zone", **CODE)
    every_minutes = count("Minutes between", initial=None)
    objective = Text("Instructions", "What to do, or to scan for. A repair gets the failure without your help.", rows=2)
    agent = forms.ChoiceField(required=False)
    workflow = forms.ChoiceField(
        label="Its Works", choices=[(name, table.label) for name, table in UNATTENDED_WORKFLOWS.items()]
    )
    approval_policy = forms.ChoiceField(
        label="Tool calls",
        help_text="An agent that has to ask waits until you answer.",
        required=False,
        choices=[("", "The Project's policy"), *ApprovalPolicy.choices],
    )
    shadow = switch("Shadow mode: only record what it would do")

    max_failures = count("Failures in a row", "Then it pauses itself.", initial=1)
    backoff_minutes = _minutes("Backoff", "It doubles with each failure.")
    cooldown_minutes = _minutes("Cooldown", "After each Work.")
    stop_at = forms.DateTimeField(
        label="Stop at, in its time zone",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    stop_after = count("Stop after this many live Occurrences", initial=None)
    stop_when_green = switch("Stop once the checks pass")
    catch_up = switch("Catch up once after missed runs")

    criteria = Criteria("One a line.", rows=2)
    checks = Lines("Checks to watch", "One name a line. By default, those that a merge must pass.", rows=2, **CODE)
    promote_after = count("Start a Work for a Finding after this many scans", "Empty leaves it to you.", initial=None)
    grants = forms.MultipleChoiceField(
        label="Its agents and checks also get",
        choices=Grant.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    layout = {
        "": "name:third project:third kind:third when:third cron:third timezone:third every_minutes:third "
        "objective agent:third workflow:third approval_policy:third shadow",
        "Budget": " ".join(f"{period}_{measure}:third" for period, measure in _BUDGETS),
        "Failures and stopping": "max_failures:third backoff_minutes:third cooldown_minutes:third stop_at:half "
        "stop_after:half stop_when_green catch_up",
        "Criteria, checks and secrets": "criteria checks promote_after grants",
    }

    def __init__(self, data: QueryDict | None, schedule: Schedule | None, given: dict[str, Any]) -> None:
        self.schedule, self.is_stored = schedule, schedule is not None
        super().__init__(data, initial=self._stored(schedule) if schedule else self._defaults() | given)
        for period, measure in _BUDGETS:
            label = f"{MEASURES[measure]} per {'hour' if period == 'hourly' else 'day'}"
            self.fields[f"{period}_{measure}"] = (forms.IntegerField if measure == "attempts" else forms.FloatField)(
                label=label[0].upper() + label[1:], required=False, min_value=0
            )
            self.fields[f"{period}_{measure}"].widget.attrs["placeholder"] = "No limit"
        self.fields["when"].widget.attrs |= live_hint_from(reverse("schedule-preview")) | {
            "hx-trigger": "load, input from:#form delay:250ms",
            "hx-include": "#id_cron, #id_timezone, #id_every_minutes",
            "hx-target": "#preview",
        }
        if not (schedule or data):
            self.fields["timezone"].widget.attrs["data-own-zone"] = True
        self.offer("project", [(project.id, unmistakable(project.name)) for project in active_projects()])
        has_defaults = any(project.bindings for project in active_projects())
        unnamed = [("", "Unchanged" if schedule else "The Project's defaults")] if schedule or has_defaults else []
        self.offer("agent", [*unnamed, *agent_choices()] or [("", "None yet")])
        for name in ("project", "kind"):
            self.fields[name].disabled = schedule is not None

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        trigger = {"when": "cron", "cron": "0 3 * * *", "timezone": "UTC", "every_minutes": 60}
        project = own_projects().values_list("id", flat=True).first()
        return cls._of_policy(Policy()) | trigger | {"shadow": True, "workflow": "quick", "project": project}

    @classmethod
    def _stored(cls, schedule: Schedule) -> dict[str, Any]:
        own = {name: getattr(schedule, name) for name in ("name", "kind", "shadow")}
        profiles, stop_at = set(schedule.work.get("bindings", {}).values()), schedule.guards.stop_at
        return {
            **cls._defaults(),
            **cls._of_policy(schedule.guards),
            **schedule.trigger,
            **schedule.work,
            **own,
            "workflow": schedule.workflow,
            "stop_at": stop_at and stop_at.astimezone(ZoneInfo(schedule.timing.timezone)).replace(tzinfo=None),
            "checks": schedule.guards.checks,
            "project": schedule.project_id,
            "when": next(name for name in _WHEN if name in schedule.trigger),
            "agent": profiles.pop() if len(profiles) == 1 else "",
        }

    @staticmethod
    def _of_policy(policy: Policy) -> dict[str, Any]:
        stored = policy.model_dump()
        limits = {f"{period}_{measure}": stored[period][measure] for period, measure in _BUDGETS}
        return stored | {name: limit and f"{limit:.10g}" for name, limit in limits.items()}

    def as_request(self) -> dict[str, Any]:
        """The API request for the Schedule. Settings that the form has no field for stay as they are."""
        typed, work = self.cleaned_data, self.schedule.work if self.schedule else {}
        work = {name: value for name, value in (work | {name: typed[name] for name in _WORK_FIELDS}).items() if value}
        if typed["agent"] and (not self.schedule or "agent" in self.changed_data):
            work["bindings"] = dict.fromkeys(Role.values, typed["agent"])
        policy = {name: typed[name] for name in _POLICY_FIELDS}
        if typed["stop_at"]:
            # The field has read it as UTC.
            policy["stop_at"] = typed["stop_at"].replace(tzinfo=ZoneInfo(checked_timezone(typed["timezone"] or "UTC")))
        if typed["kind"] != Schedule.Kind.WATCH_CHECKS:
            policy |= {"checks": [], "stop_when_green": False}
        for period in PERIODS:
            policy[period] = {measure: typed[f"{period}_{measure}"] for measure in MEASURES}
        named = {name: typed[name] for name in ("name", "project", "kind", "shadow")}
        named["version"] = self.schedule and version_of(self.schedule)
        return named | {"trigger": trigger_of(typed), "work": work, "policy": policy}

    def add_error(self, field: str | None, error: Any) -> None:
        """Attach an error in `trigger`, `work` or `policy` to the form field that the start of its text names."""
        inner, _, rest = re.sub(r"^(hourly|daily): ", r"\1_", str(error)).partition(": ")
        super().add_error(*((inner, rest) if field is None and inner in self.fields else (field, error)))
