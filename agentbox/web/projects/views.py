"""The list of Projects, a Project's page, and its forms."""

import json
from collections import Counter
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from agentbox.auth.guard import owners_only
from agentbox.diagnostics.project_health import project_health
from agentbox.inputs import consequences, to_action
from agentbox.onboarding.detect_commands import suggest_for
from agentbox.web.first_run import next_page
from agentbox.web.forms.fields import live_hint_from
from agentbox.web.forms.submit import redirect_after, submit, submit_button, submit_removal
from agentbox.web.projects.forms import NewProjectForm, ProjectForm
from agentbox.web.user_records import active_projects, own_profiles
from runs.actions.checks.commands import request_survey, surveys_of
from runs.actions.removal import retire_project
from runs.approvals.rules import active_rules, revoke_rule
from works.actor import Actor
from works.config.origin import register_origin
from works.config.projects import change_project
from works.errors import AgentBoxError
from works.evidence.checks import STAGES, Check
from works.evidence.results.flaky import flaky_tests
from works.git.discovery import discover
from works.models import CheckRun, Project, Work
from works.models.work import CURRENT
from works.planning.budgets import daily_meters
from works.vocabulary import Role, Status


def _page_of(project: Project) -> str:
    return reverse("project", args=[project.id])


def index(request: HttpRequest) -> HttpResponse:
    unfinished = Counter(
        Work.objects.filter(CURRENT).exclude(status=Status.COMPLETED).values_list("project", flat=True)
    )
    rows = [
        (project, unfinished[project.id], all(finding.ok for finding in project_health(project)))
        for project in active_projects()
    ]
    return render(request, "projects/index.html", {"rows": rows})


@owners_only
def add(request: HttpRequest) -> HttpResponse:
    form = NewProjectForm(request.POST or None)
    form.fields["path"].widget.attrs |= {"autofocus": True, **live_hint_from(reverse("project-suggestions"))}

    def prepare(actor: Actor) -> Callable[[], str]:
        return redirect_after(
            to_action.project_action(form.as_request(), actor), lambda project: next_page(_page_of(project))
        )

    return submit(request, form, prepare) or render(request, "projects/add.html", {"form": form})


@owners_only
@require_GET
def suggestions(request: HttpRequest) -> HttpResponse:
    """Suggest setup and checks for a path. Empty while it is not a repository, since it may be half typed."""
    try:
        checkout = discover(request.GET.get("path", "").replace("\0", ""))
        suggestion = suggest_for(checkout)
    except AgentBoxError:
        return HttpResponse()
    fill = {"setup_command": suggestion.setup, "checks": "\n".join(suggestion.commands)}
    warnings = consequences.of_sharing_a_folder(git_dir=str(checkout.git_dir), subpath=checkout.subpath)
    context = {"checkout": checkout, "suggestion": suggestion, "fill": json.dumps(fill), "warnings": warnings}
    return render(request, "projects/suggestions.html", context)


def show(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    checks = [Check.model_validate(entry) for entry in project.checks]
    survey = surveys_of(project).last()
    tried = {(run.name, run.command): run for run in CheckRun.objects.filter(job_id=survey.id if survey else "")}
    context = {
        "project": project,
        "problems": [finding for finding in project_health(project) if not finding.ok],
        "warnings": consequences.of_sharing_a_folder(
            git_dir=project.git_dir, subpath=project.subpath, besides=project.id
        ),
        "survey": survey,
        "checks": [(check, STAGES[check.stage], tried.get((check.name, check.command))) for check in checks],
        "limits": [
            ("Longest Attempt", project.attempt_timeout_s / 60),
            ("Longest silence", project.attempt_silence_s / 60),
            ("Longest setup", project.setup_timeout_s / 60),
        ],
        "meters": daily_meters(project),
        "roles": [
            (role.label, project.bindings.get(role), project.fallbacks.get(role), project.escalation.get(role))
            for role in Role
            if project.bindings.get(role) or project.fallbacks.get(role) or project.escalation.get(role)
        ],
        "has_agents": own_profiles().exists(),
        "flaky": flaky_tests(project),
        "rules": active_rules(project.id).order_by("created_at"),
    }
    return render(request, "projects/page.html", context)


@owners_only
def settings(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    form = ProjectForm(request.POST or None, project)
    done = submit(
        request,
        form,
        lambda actor: redirect_after(to_action.project_action(form.as_request(), actor, project), _page_of),
    )
    context = {"form": form, "project": project, "consequences": consequences.of_removing_project(project)}
    return done or render(request, "projects/settings.html", context)


@require_POST
def try_checks(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    return submit_button(request, lambda actor: request_survey(project=project, actor=actor), to=_page_of(project))


@require_POST
def revoke(request: HttpRequest, project_id: str, rule_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    rule = get_object_or_404(project.rules, pk=rule_id)
    return submit_button(request, lambda actor: revoke_rule(rule=rule, actor=actor), to=f"{_page_of(project)}#rules")


@require_POST
def withdraw_gaps(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    return submit_button(
        request, lambda actor: change_project(project=project, accepted_gaps=[], actor=actor), to=_page_of(project)
    )


@require_POST
def require_tests(request: HttpRequest, project_id: str) -> HttpResponse:
    """Drop one check's known failures."""
    project = get_object_or_404(active_projects(), pk=project_id)
    left = {check: names for check, names in project.known_failures.items() if check != request.POST.get("check")}
    return submit_button(
        request, lambda actor: change_project(project=project, known_failures=left, actor=actor), to=_page_of(project)
    )


@require_POST
def accept_origin(request: HttpRequest, project_id: str) -> HttpResponse:
    """Register the address that the page showed. If origin has changed again, the Project still needs a fix."""
    project = get_object_or_404(active_projects(), pk=project_id)
    address = request.POST.get("address", "").replace("\0", "")
    return submit_button(
        request, lambda actor: register_origin(project=project, address=address, actor=actor), to=_page_of(project)
    )


@require_POST
def remove(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(Project, pk=project_id)
    return submit_removal(
        request,
        lambda: consequences.of_removing_project(project),
        lambda actor: retire_project(project=project, actor=actor),
        to=reverse("projects"),
    )
