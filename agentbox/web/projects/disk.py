"""The Disk section of a Project's page. It loads separately, since counting can take seconds."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from agentbox.diagnostics.disk import clean_up_works, disk_use, finished_with_worktree
from agentbox.web.forms.submit import submit_button
from agentbox.web.user_records import active_projects
from runs.models import Job
from works.vocabulary import Status

LISTED = 20
IDLE_STATUSES = (Status.STOPPED, Status.COMPLETED, Status.CANCELLED)


@require_GET
def show(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    # Queried first, so that the page counts again if a cleanup ends during this count.
    cleaning = project.jobs.filter(kind=Job.Kind.CLEANUP, status__in=Job.OPEN).exists()
    use = disk_use(project)
    context = {
        "project": project,
        "use": use,
        "largest": [(work, size, work.status in IDLE_STATUSES) for work, size in use.worktrees[:LISTED]],
        "finished": finished_with_worktree(project).count(),
        "cleaning": cleaning,
    }
    return render(request, "projects/disk.html", context)


@require_POST
def clean_up(request: HttpRequest, project_id: str) -> HttpResponse:
    """Remove one Work's worktree, or else those of all finished Works."""
    project = get_object_or_404(active_projects(), pk=project_id)
    clean = partial(clean_up_works, project, only=request.POST.get("work"))
    return submit_button(request, clean, to=f"{reverse('project', args=[project.id])}#disk")
