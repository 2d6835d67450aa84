"""The API's routes."""

from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from agentbox.api.projects import Profiles, Projects
from agentbox.api.runs import Approvals, Artifacts, Attempts, Jobs, Rules
from agentbox.api.works import Works

app_name = "api"

router = SimpleRouter()
router.register("projects", Projects)
router.register("profiles", Profiles)
router.register("works", Works)
router.register("attempts", Attempts)
router.register("approvals", Approvals)
router.register("artifacts", Artifacts, basename="artifact")
router.register("jobs", Jobs)
router.register("rules", Rules)

urlpatterns = [path("schema/", SpectacularJSONAPIView.as_view()), *router.urls]
