"""Gathers what the coordination sections of a Work's and a Project's page show."""

from typing import Any

from django import template

from agentbox.project_health import project_findings
from agentbox.web.cards import state_of
from agentbox.web.coordination.ordering import open_works
from agentbox.web.coordination.running import recent_runs
from runs.dispatch.outlook import place_of
from runs.models import Job
from works.checks import ALL_STAGES, declared_checks
from works.models import Integration, Project, Work
from works.overlap import overlaps_of, unmerged_works

register = template.Library()

PRIORITIES = ("P0 · Outage", "P1 · Normal", "P2 · Follow-up", "P3 · Repair", "P4 · Scan")


@register.simple_tag
def standing(work: Work) -> dict[str, str]:
    return dict(zip(("tone", "words", "detail"), state_of(work), strict=True))


@register.simple_tag
def priorities() -> list[tuple[int, str]]:
    return list(enumerate(PRIORITIES))


@register.simple_tag
def runnable(owner: Work | Project) -> dict[str, Any]:
    return {"checks": declared_checks(owner, ALL_STAGES), "runs": recent_runs(owner)}


@register.simple_tag
def among_others(work: Work) -> dict[str, Any]:
    place, needs = place_of(work), list(work.depends_on.order_by("created_at"))
    behind = place.why.behind if place and place.hold and place.why else ()
    ahead = Work.objects.in_bulk(behind)
    return {
        "is_open": work.status != "cancelled" and not work.merged_sha,
        "place": place,
        "ahead": [ahead[key] for key in behind],
        "needs": needs,
        "dependents": work.dependents.order_by("created_at"),
        "overlaps": overlaps_of(work),
        "choices": [other for other in open_works() if other != work and other not in needs],
    }


@register.simple_tag
def flow_of(project: Project) -> dict[str, Any]:
    jobs = project.jobs.filter(kind=Job.Kind.INTEGRATE, status__in=Job.OPEN).order_by(
        "-status", "priority", "created_at"
    )
    unmerged = [work for work in unmerged_works().filter(project=project) if work.writes]
    refused = (Integration.Status.CONFLICT, Integration.Status.CHECKS_FAILED, Integration.Status.BLOCKED)
    merging = [job.work for job in jobs]
    merging += [w for w in unmerged if w not in merging and w.integration and w.integration.status in refused]
    return {
        "problems": [finding for finding in project_findings(project) if not finding.ok],
        "merging": merging,
        "releases": project.releases.order_by("-created_at")[:10],
        "unmerged": unmerged,
    }
