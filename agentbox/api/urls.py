"""The API's routes."""

from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from agentbox.api.views.agents.accounts import Accounts
from agentbox.api.views.agents.catalogue import Harnesses
from agentbox.api.views.agents.local_models import LocalModels
from agentbox.api.views.comparisons import Comparisons
from agentbox.api.views.insights import Scoreboard, Summary, UsageReport
from agentbox.api.views.portfolios import Portfolios
from agentbox.api.views.projects import Profiles, Projects
from agentbox.api.views.queue import Assess, Queue
from agentbox.api.views.releases import Releases
from agentbox.api.views.runs import Approvals, Artifacts, Attempts, Jobs, Rules
from agentbox.api.views.schedules import Findings, Occurrences, Schedules
from agentbox.api.views.templates import Templates
from agentbox.api.views.work.works import Works

app_name = "api"

router = SimpleRouter()
router.register("projects", Projects)
router.register("profiles", Profiles)
router.register("local-models", LocalModels, basename="local-model")
router.register("harnesses", Harnesses, basename="harness")
router.register("works", Works)
router.register("templates", Templates)
router.register("attempts", Attempts)
router.register("approvals", Approvals)
router.register("artifacts", Artifacts, basename="artifact")
router.register("jobs", Jobs)
router.register("rules", Rules)
router.register("portfolios", Portfolios)
router.register("comparisons", Comparisons)
router.register("releases", Releases)
router.register("schedules", Schedules)
router.register("occurrences", Occurrences)
router.register("findings", Findings)

urlpatterns = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("accounts/", Accounts.as_view()),
    path("queue/", Queue.as_view()),
    path("summary/", Summary.as_view()),
    path("usage/", UsageReport.as_view(), name="usage"),
    path("scoreboard/", Scoreboard.as_view()),
    path("assess/", Assess.as_view()),
    *router.urls,
]
