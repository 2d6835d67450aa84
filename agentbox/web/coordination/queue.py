"""The Queue page: running and waiting Jobs, and the workers."""

from collections import Counter
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentbox.status.reading import read_work
from runs.dispatch.fair_order import AGENTS, project_slots
from runs.dispatch.placement import jobs_by_worker, name_of
from runs.dispatch.queue_state import queue_entries
from runs.dispatch.resources import HEAVY_CHECKS, resource_of
from runs.lifecycle.liveness import live_workers
from runs.models import Job, Lease, Worker
from works.vocabulary import Reason, Status

SHOWN = 200

_DOING: dict[str, str] = {
    Job.Kind.PREPARE: "Prepare the worktree",
    Job.Kind.ATTEMPT: "Run an agent",
    Job.Kind.ASK: "Answer a question",
    Job.Kind.COMPARE: "Test candidates against each other",
    Job.Kind.CHECK: "Run checks",
    Job.Kind.INTEGRATE: "Merge",
    Job.Kind.CLEANUP: "Clean up",
    Job.Kind.PROBE: "Test an agent",
    Job.Kind.SIGN_IN: "Sign an agent in",
    Job.Kind.INSTALL: "Install an agent",
}


def _doing(job: Job) -> dict[str, str]:
    """The text and the CSS class of a Job's badge. A running step of a Work shows that Work's standing."""
    if job.admitted_at and (work := job.work) and (work.status == Status.RUNNING or work.reason == Reason.APPROVAL):
        reading = read_work(work)
        return {"text": reading.text, "tone": reading.tone}
    return {"text": _DOING.get(job.kind, job.get_kind_display()), "tone": "running" if job.admitted_at else ""}


def _workers(live: list[Worker]) -> list[dict[str, Any]]:
    """The live workers, and the last seen worker of each machine that has no live one."""
    away = Worker.objects.exclude(host__in={worker.host for worker in live}).order_by("seen_at")
    jobs = jobs_by_worker()
    return [
        {
            "record": worker,
            "is_live": worker in live,
            "jobs": jobs[worker.id],
            "agents": sorted({name_of(agent) for agent, has in worker.agents.items() if has}),
            "free_gib": worker.free_memory_mb / 1024,
        }
        for worker in [*sorted(live, key=str), *{worker.host: worker for worker in away}.values()]
    ]


def show(request: HttpRequest) -> HttpResponse:
    used = Counter(map(resource_of, Lease.objects.values_list("resource", flat=True)))
    active = sum(resource.startswith(project_slots("")) for resource in used)
    running = Job.objects.filter(status__in=Job.OPEN).exclude(admitted_at=None).select_related("work", "project")
    entries, live = queue_entries(), live_workers()
    context = {
        "meters": [
            ("Agents", used[AGENTS], settings.AGENTBOX_MAX_AGENTS),
            ("Heavy checks", used[HEAVY_CHECKS], settings.AGENTBOX_MAX_HEAVY_CHECKS),
            ("Active Projects", active, settings.AGENTBOX_MAX_ACTIVE_PROJECTS),
        ],
        "has_worker": bool(live),
        "workers": _workers(live),
        "running": [(job, _doing(job)) for job in running.order_by("admitted_at")],
        "waiting": [(entry, _doing(entry.job)) for entry in entries[:SHOWN]],
        "count": len(entries),
    }
    return render(request, "coordination/queue.html", context)
