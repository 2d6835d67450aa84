"""The Projects and Agents pages."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox import intake
from agentbox.doctor import sandbox_finding
from agentbox.web.forms import ProfileForm, ProjectForm
from agentbox.web.submitting import perform, submit
from runs.harnesses import HARNESSES
from runs.models import Job
from runs.upkeep import request_probe
from works import home
from works.actor import Actor
from works.models import Profile, Project, Work


def _then(action: Callable[[], object], page: str) -> Callable[[], str]:
    def act() -> str:
        action()
        # Until there is a Work, the board leads through the first steps.
        return reverse(page if Work.objects.exists() else "board")

    return act


def projects(request: HttpRequest, project_id: str = "") -> HttpResponse:
    active = Project.objects.filter(removed_at=None)
    project = get_object_or_404(active, pk=project_id) if project_id else None
    form = ProjectForm(request.POST or None, initial=ProjectForm.initial_for(project) if project else None)
    done = submit(
        request, form, lambda actor: _then(intake.project_action(form.as_request(project), actor, project), "projects")
    )
    return done or render(
        request, "projects.html", {"form": form, "editing": project, "projects": active.order_by("name")}
    )


def agents(request: HttpRequest, name: str = "") -> HttpResponse:
    profile = get_object_or_404(Profile, name=name) if name else None
    form = ProfileForm(request.POST or None, initial=ProfileForm.initial_for(profile) if profile else None)
    if done := submit(
        request, form, lambda actor: _then(intake.profile_action(form.cleaned_data, actor, profile), "agents")
    ):
        return done
    probes = Job.objects.filter(work=None, kind=Job.Kind.PROBE).order_by("created_at")
    rows = []
    for each in Profile.objects.order_by("name"):
        package = HARNESSES[each.harness].package
        missing = package and not each.command and not package.is_installed(home.harnesses())
        rows.append({"profile": each, "missing": missing, "probe": probes.filter(arguments__profile=each.name).last()})
    context = {
        "form": form,
        "editing": profile,
        "rows": rows,
        "secrets_file": home.secrets_file(),
        "sandbox": sandbox_finding(),
    }
    return render(request, "agents.html", context)


@require_POST
def test_agent(request: HttpRequest, name: str) -> HttpResponse:
    profile = get_object_or_404(Profile, name=name)

    def prepare(actor: Actor) -> Callable[[], str]:
        def act() -> str:
            request_probe(profile=profile, actor=actor)
            return reverse("agents")

        return act

    return perform(request, prepare)
