"""Builds the template context for the Schedule pages."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import Count, Q

from agentbox.models import Notification
from agentbox.notifications import destinations
from schedules import findings, forecast
from schedules.models import Occurrence, Schedule
from schedules.occurrences.create import why_delayed
from schedules.occurrences.finish import stop_reason
from schedules.occurrences.tasks import obstacle_of
from schedules.ticker import tip_of
from schedules.triggers import Trigger
from works.config.secrets import referenced_names
from works.errors import EnvironmentFault
from works.models import Project
from works.planning.budgets import meters_of
from works.vocabulary import Grant

Decision, Status = Occurrence.Decision, Occurrence.Status

STRIP_LENGTH = 40
LISTED = 25
MAX_FINDINGS = 200
_STARTS = {
    Decision.CREATE_BUG_WORK: "repair",
    Decision.CREATE_CANDIDATE: "scan",
    Decision.RUN_TEMPLATE: "Work",
}
_NOTHING_TO_DO = Q(decision=Decision.NOTHING_TO_DO, status=Status.DONE)


def tone_of(occurrence: Occurrence) -> str:
    """The Occurrence's CSS class, for its status badge and the history strip."""
    if occurrence.status != Status.DONE:
        return occurrence.status
    if occurrence.decision == Decision.HUMAN_ATTENTION_REQUIRED:
        return "waiting"
    if occurrence.decision in _STARTS or occurrence.follows_work:
        return "acted"
    return "" if occurrence.key else "quiet-window"


def label_of(occurrence: Occurrence) -> str:
    if occurrence.status in (Status.MISSED, Status.SKIPPED):
        return occurrence.get_status_display()
    if occurrence.shadow and occurrence.decision in _STARTS:
        return f"Would start a {_STARTS[Decision(occurrence.decision)]}"
    if occurrence.status == Status.FAILED and occurrence.follows_work:
        return "Its Work failed"
    return occurrence.get_decision_display() or ("Running the checks" if occurrence.job_id else "Starting")


def _described(occurrences: Iterable[Occurrence]) -> list[tuple[Occurrence, str, str]]:
    return [(each, tone_of(each), label_of(each)) for each in occurrences]


def format_times(times: Iterable[datetime], trigger: Trigger) -> list[tuple[datetime, str]]:
    return [(time, trigger.format(time)) for time in times]


def row_of(schedule: Schedule) -> dict[str, Any]:
    obstacle = "" if schedule.is_gone else obstacle_of(schedule) or tip_of(schedule)[1]
    if schedule.is_gone or schedule.paused:
        words = "Removed" if schedule.is_gone else "Paused itself" if schedule.pause_reason else "Paused"
        tone = "waiting" if words == "Paused itself" else ""
    elif obstacle:
        tone, words = "waiting", "Needs a fix"
    else:
        tone, words = ("", "Shadow mode") if schedule.shadow else ("passed", "Live")
    is_scan = schedule.kind == Schedule.Kind.SCAN
    return {
        "schedule": schedule,
        "tone": tone,
        "words": words,
        "obstacle": obstacle,
        "strip": _described(schedule.occurrences.order_by("-created_at")[:STRIP_LENGTH])[::-1],
        "finding_count": schedule.project.findings.filter(findings.OPEN).count() if is_scan else 0,
    }


def page_of(schedule: Schedule, *, everything: bool) -> dict[str, Any]:
    """A Schedule page's context. Without `everything`, it lists only the latest Occurrence with nothing to do."""
    newest = schedule.occurrences.select_related("work", "evidence").order_by("-created_at")
    listed = newest if everything else newest.filter(~_NOTHING_TO_DO | Q(pk__in=newest.values("pk")[:1]))
    report, project = forecast.shadow_report(schedule), schedule.project
    has = {Grant.SECRETS.value: referenced_names(project.env), Grant.COPIED_FILES.value: project.copy_files}
    return (
        row_of(schedule)
        | findings_of(project)
        | {
            "times": format_times(forecast.next_times(schedule, 3), schedule.timing),
            "delay": "" if schedule.paused else why_delayed(schedule),
            "stopped": stop_reason(schedule),
            "withheld": [name for grant in schedule.withheld for name in has[grant]],
            "meters": meters_of(schedule.budget),
            "shadow_runs": sum(report.values()),
            "would_start": [(report[decision], what) for decision, what in _STARTS.items() if decision in report],
            "occurrences": _described(listed[:LISTED]),
            "has_more": not everything and newest.filter(_NOTHING_TO_DO).count() > 1,
        }
    )


def findings_of(project: Project) -> dict[str, Any]:
    listed = project.findings.annotate(seen=Count("sightings")).select_related("work", "evidence")
    return {
        "open_findings": listed.filter(findings.OPEN).order_by("-seen", "created_at")[:MAX_FINDINGS],
        "settled_findings": listed.exclude(findings.OPEN).order_by("-created_at")[:LISTED],
    }


def notifications() -> dict[str, Any]:
    """For each address: its service, the last notification that was tried, and the last that was delivered."""
    try:
        configured = destinations.configured()
    except EnvironmentFault as error:
        return {"problem": error.detail}
    rows = []
    for destination in configured:
        tried = Notification.objects.filter(destination=destination.digest).order_by("created_at")
        answered = tried.filter(Q(status=Notification.Status.SENT) | ~Q(detail=""))
        rows.append((destination.service, answered.last(), tried.filter(status=Notification.Status.SENT).last()))
    return {"rows": rows, "webhook_hint": destinations.WEBHOOK_HINT}
