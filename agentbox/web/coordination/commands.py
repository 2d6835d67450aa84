"""Runs a check or a command from a page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.inputs.coordination import RunInput
from agentbox.inputs.fields import validated
from agentbox.web.forms.submit import submit_button
from runs.actions.checks.commands import cancel_job, request_run
from runs.models import Job
from works.models import CheckRun, Project, Work

SHOWN = 5


def recent_runs(owner: Work | Project) -> list[tuple[Job, CheckRun | None]]:
    jobs = Job.objects.filter(kind=Job.Kind.COMMAND).order_by("-created_at")
    if isinstance(owner, Work):
        jobs = jobs.filter(about_work=owner.id)
    else:
        jobs = jobs.filter(project=owner).exclude(arguments__has_any_keys=["work", "occurrence", "survey"])
    return [(job, CheckRun.objects.filter(job_id=job.id).first()) for job in jobs[:SHOWN]]


def _run(request: HttpRequest, owner: Work | Project, page: str) -> HttpResponse:
    typed = {name: request.POST.get(name, "") for name in ("check", "command")}
    return submit_button(
        request,
        lambda actor: request_run(owner=owner, actor=actor, **validated(RunInput, typed)),
        to=reverse(page, args=[owner.id]),
    )


@require_POST
def on_project(request: HttpRequest, project_id: str) -> HttpResponse:
    return _run(request, get_object_or_404(Project, pk=project_id), "project")


@require_POST
def on_work(request: HttpRequest, work_id: str) -> HttpResponse:
    return _run(request, get_object_or_404(Work, pk=work_id), "work")


@require_POST
def cancel(request: HttpRequest, job_id: str) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    return submit_button(request, lambda actor: cancel_job(job=job, actor=actor), to=reverse("queue"))
