"""The three steps to a first Work, and the demo's button."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.demo.repository import location
from agentbox.demo.start import demo_action
from agentbox.diagnostics.agent_status import Readiness, is_set, readiness_of
from agentbox.web.forms.submit import in_place, redirect_after
from agentbox.web.user_records import own_profiles, own_projects
from runs.actions.checks.commands import surveys_of
from runs.harnesses import HARNESSES
from runs.models import Job
from works import home
from works.config.profiles import GENERIC_HARNESSES
from works.models import Project, Work


@dataclass(frozen=True)
class Offer:
    """An agent that could be added. `found` says whether it is installed and has a key on this machine."""

    harness: str
    label: str
    found: str


@dataclass(frozen=True)
class FirstRun:
    project: Project | None
    agent: Readiness | None
    offers: list[Offer]

    @property
    def trial(self) -> Job | None:
        """The last trial of the Project's setup and checks."""
        return surveys_of(self.project).last() if self.project else None

    @property
    def has_agent(self) -> bool:
        return self.agent is not None and self.agent.can_run and self.agent.test.state == "done"

    @property
    def can_create(self) -> bool:
        return self.project is not None and self.agent is not None and self.agent.can_run


def is_first_run() -> bool:
    return not Work.objects.exclude(project__path=str(location())).exists()


def first_run() -> FirstRun:
    agents = [readiness_of(profile) for profile in own_profiles()]
    furthest = max(agents, key=lambda agent: (agent.can_run, agent.test.state == "done"), default=None)
    return FirstRun(own_projects().first(), furthest, offers())


def next_page(otherwise: str) -> str:
    """The board, which shows the first-run steps, until the user has a Work; then `otherwise`."""
    return reverse("board") if is_first_run() else otherwise


def offers() -> list[Offer]:
    found = []
    for harness in HARNESSES.values():
        if harness.featured and (package := harness.package):
            installed = "Installed" if package.is_installed(home.harnesses()) else package.version
            key = any(is_set(name) for name in harness.key_variables if name.endswith("_API_KEY"))
            found.append(Offer(harness.name, harness.label, f"{installed}, key found" if key else installed))
        elif harness.name in GENERIC_HARNESSES:
            found.append(Offer(harness.name, harness.title, "Your own command"))
    return found


@require_POST
def start_demo(request: HttpRequest) -> HttpResponse:
    return in_place(
        request, lambda actor: redirect_after(demo_action(actor), lambda work: reverse("work", args=[work.id]))
    )
