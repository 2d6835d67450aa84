"""Gathers what the coordination sections of a Work's and a Project's page show."""

import re
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from agentbox.status.reading import prefetch_for_reading, read_work
from agentbox.text import unmistakable
from agentbox.web.coordination.commands import recent_runs
from agentbox.web.coordination.dependencies import open_works
from agentbox.web.new_work.form import PRIORITIES
from runs.dispatch.queue_state import queue_entry_of
from runs.models import Job
from works.evidence.checks import ALL_STAGES, declared_checks
from works.models import Integration, Project, Work
from works.planning.overlap import overlaps_of, unmerged_works

register = template.Library()

SHOWN_OVERLAPS = 5
_MENTION = re.compile(r"“([^“”]+)” \(([0-9a-z]{12})\)")


register.simple_tag(read_work)


@register.filter
def linking_works(text: str) -> SafeString:
    """Replace each mention of a Work in an Agent-Box message with a link to that Work."""
    first, *rest = _MENTION.split(unmistakable(text))
    mentions = zip(rest[::3], (reverse("work", args=[key]) for key in rest[1::3]), rest[2::3], strict=True)
    return format_html("{}{}", first, format_html_join("", '“<a href="{1}">{0}</a>”{2}', mentions))


@register.filter
def subject(job: Job) -> str:
    """What a Job without a Work is about."""
    given = job.arguments
    commands = "; ".join(check["command"] for check in given.get("checks", []))
    if "survey" in given:
        return "Its setup and checks"
    return str(commands or given.get("profile") or given.get("harness") or "")


@register.simple_tag
def priorities() -> list[tuple[int, str]]:
    return list(enumerate(PRIORITIES))


@register.simple_tag
def checks_and_runs(owner: Work | Project) -> dict[str, Any]:
    return {"checks": declared_checks(owner, ALL_STAGES), "runs": recent_runs(owner)}


@register.simple_tag
def related_works(work: Work) -> dict[str, Any]:
    place, needs = queue_entry_of(work), list(work.depends_on.order_by("created_at"))
    behind = place.why.behind if place and place.hold and place.why else ()
    overlaps = overlaps_of(work)[:SHOWN_OVERLAPS]
    others = prefetch_for_reading(Work.objects.all()).in_bulk([*behind, *(other.id for other, _ in overlaps)])
    return {
        "is_open": work.status != "cancelled" and not work.merged_sha,
        "place": place,
        "ahead": [others[key] for key in behind],
        "needs": needs,
        "dependents": work.dependents.order_by("created_at"),
        "overlaps": [(others[other.id], paths) for other, paths in overlaps],
        "choices": [other for other in open_works() if other != work and other not in needs],
    }


@register.simple_tag
def tasks_of(work: Work) -> list[Work]:
    return list(prefetch_for_reading(work.children.filter(superseded_by=None)).order_by("created_at"))


@register.simple_tag
def merges_and_releases(project: Project) -> dict[str, Any]:
    jobs = project.jobs.filter(kind=Job.Kind.INTEGRATE, status__in=Job.OPEN).order_by(
        "-status", "priority", "created_at"
    )
    unmerged = [work for work in unmerged_works().filter(project=project).order_by("created_at") if work.writes]
    merging = [job.work for job in jobs]
    merging += [w for w in unmerged if w not in merging and w.integration and w.integration.status in Integration.STUCK]
    return {
        "merging": merging,
        "releases": project.releases.order_by("-created_at")[:10],
        "unmerged": unmerged,
    }
