"""The list of Schedules, a Schedule's page, and their forms."""

from collections.abc import Callable
from itertools import islice

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from agentbox.api.views.schedules import SWITCHES
from agentbox.auth.guard import owners_only
from agentbox.inputs import to_action
from agentbox.inputs.schedules import TriggerInput
from agentbox.web.forms.submit import in_place, redirect_after, submit, submit_button
from agentbox.web.schedules import overview
from agentbox.web.schedules.form import ScheduleForm, trigger_of
from agentbox.web.schedules.presets import PRESETS
from agentbox.web.user_records import active_projects
from schedules import findings
from schedules.actions import remove_schedule, trigger_now
from schedules.models import Finding, Schedule
from schedules.triggers import Trigger
from works.actor import Actor


def _page_of(schedule: Schedule) -> str:
    return reverse("schedule", args=[schedule.id])


def index(request: HttpRequest) -> HttpResponse:
    schedules = Schedule.objects.present().select_related("project").order_by("project__name", "name")
    context = {
        "rows": [overview.row_of(schedule) for schedule in schedules],
        "presets": PRESETS,
        "notifications": overview.notifications(),
    }
    return render(request, "schedules/index.html", context)


def show(request: HttpRequest, schedule_id: str) -> HttpResponse:
    """Show a Schedule, even a removed one, since its Works link here."""
    schedule = get_object_or_404(Schedule.objects.select_related("project", "budget"), pk=schedule_id)
    return render(request, "schedules/page.html", overview.page_of(schedule, everything="all" in request.GET))


@owners_only
def edit(request: HttpRequest, schedule_id: str = "") -> HttpResponse:
    schedule = get_object_or_404(Schedule.objects.present(), pk=schedule_id) if schedule_id else None
    preset = PRESETS.get(request.GET.get("preset", ""))
    given = (preset.values if preset else {}) | {name: request.GET[name] for name in {"project"} & set(request.GET)}
    form = ScheduleForm(request.POST or None, schedule, given)

    form.expanded = ("stop_at",) if "stopping" in request.GET else ()

    def prepare(actor: Actor) -> Callable[[], str]:
        return redirect_after(to_action.schedule_action(form.as_request(), actor, schedule), _page_of)

    context = {"form": form, "schedule": schedule, "has_projects": active_projects().exists()}
    return submit(request, form, prepare) or render(request, "schedules/edit.html", context)


@require_GET
def preview(request: HttpRequest) -> HttpResponse:
    typed = TriggerInput(data=trigger_of(request.GET))
    if not typed.is_valid():
        return render(request, "schedules/preview.html", {"problem": next(iter(typed.errors.values()))[0]})
    trigger = Trigger(**typed.validated_data)
    times = overview.format_times(islice(trigger.times_after(timezone.now()), 3), trigger) if trigger.cron else []
    return render(request, "schedules/preview.html", {"trigger": trigger, "times": times})


@require_POST
def act(request: HttpRequest, schedule_id: str, action: str) -> HttpResponse:
    schedule = get_object_or_404(Schedule, pk=schedule_id)
    if action in SWITCHES:
        return in_place(
            request,
            lambda actor: redirect_after(to_action.schedule_action(SWITCHES[action], actor, schedule), _page_of),
        )
    if action == "trigger":
        return submit_button(request, lambda actor: trigger_now(schedule=schedule, actor=actor), to=_page_of(schedule))
    if action == "remove":
        return submit_button(
            request, lambda actor: remove_schedule(schedule=schedule, actor=actor), to=reverse("schedules")
        )
    raise Http404


def project_findings(request: HttpRequest, project_id: str) -> HttpResponse:
    project = get_object_or_404(active_projects(), pk=project_id)
    return render(request, "schedules/findings.html", {"project": project, **overview.findings_of(project)})


@require_POST
def decide(request: HttpRequest, finding_id: str, action: str) -> HttpResponse:
    finding = get_object_or_404(Finding, pk=finding_id)
    acts: dict[str, Callable[..., object]] = {"promote": findings.promote, "dismiss": findings.dismiss}
    if action not in acts:
        raise Http404
    return submit_button(
        request,
        lambda actor: acts[action](finding=finding, actor=actor),
        to=reverse("findings", args=[finding.project_id]),
    )
