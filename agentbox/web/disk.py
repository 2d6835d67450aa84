"""The part of a Project's page about the disk. It loads by itself, since counting can take seconds."""

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from agentbox.disk import disk_use
from agentbox.web.cards import FINISHED
from agentbox.web.going import press
from agentbox.web.own import active_projects
from runs.actions import request_cleanup
from runs.models import Job
from works.actor import Actor
from works.models import Project, Work
from works.vocabulary import Status

LISTED = 20
AT_REST = (Status.STOPPED, Status.COMPLETED, Status.CANCELLED)


def _finished_with_worktree(project: Project) -> QuerySet[Work]:
    return project.works.filter(FINISHED).exclude(base_sha="").exclude(cleanup=Work.Cleanup.DONE)


@require_GET
def show(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    # Asked first, so that a cleanup that ends during the count is counted again.
    cleaning = project.jobs.filter(kind=Job.Kind.CLEANUP, status__in=Job.OPEN).exists()
    use = disk_use(project)
    context = {
        "project": project,
        "use": use,
        "largest": [(work, size, work.status in AT_REST) for work, size in use.worktrees[:LISTED]],
        "finished": _finished_with_worktree(project).count(),
        "cleaning": cleaning,
    }
    return render(request, "projects/disk.html", context)


@require_POST
def clean_up(request: HttpRequest, project_id: str) -> HttpResponse:
    """One Work's worktree, or else those of all finished Works."""
    project = get_object_or_404(active_projects(), pk=project_id)
    works = (
        project.works.filter(pk=request.POST["work"]) if "work" in request.POST else _finished_with_worktree(project)
    )

    @transaction.atomic
    def clean(actor: Actor) -> None:
        for work in works:
            request_cleanup(work=work, actor=actor)

    return press(request, clean, to=f"{reverse('project', args=[project.id])}#disk")
