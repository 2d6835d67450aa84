"""The pages' routes."""

from django.urls import include, path

from agentbox.web import attention, board, first_run, people, sign_in, tokens
from agentbox.web.agents import catalogue, local, signing_in
from agentbox.web.agents import views as agents
from agentbox.web.insights import views as insights
from agentbox.web.new_work import views as new_work
from agentbox.web.projects import disk
from agentbox.web.projects import views as projects
from agentbox.web.projects.entries import entry
from agentbox.web.work import steering

urlpatterns = [
    path("", board.board, name="board"),
    path("sign-in/", sign_in.sign_in, name="sign-in"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("", include("agentbox.web.coordination.urls")),
    path("", include("agentbox.web.schedules.urls")),
    path("insights/", insights.show, name="insights"),
    path("demo/", first_run.start_demo, name="demo"),
    path("projects/", projects.index, name="projects"),
    path("projects/new/", projects.add, name="add-project"),
    path("projects/new/suggestions/", projects.suggestions, name="project-suggestions"),
    path("projects/<str:project_id>/", projects.show, name="project"),
    path("projects/<str:project_id>/settings/", projects.settings, name="project-settings"),
    path("projects/<str:project_id>/check/", entry, {"kind": "check"}, name="project-check"),
    path("projects/<str:project_id>/review/", entry, {"kind": "review"}, name="project-review"),
    path("projects/<str:project_id>/rules/<str:rule_id>/revoke/", projects.revoke, name="revoke-rule"),
    path("projects/<str:project_id>/withdraw-gaps/", projects.withdraw_gaps, name="withdraw-gaps"),
    path("projects/<str:project_id>/require-tests/", projects.require_tests, name="require-tests"),
    path("projects/<str:project_id>/origin/", projects.accept_origin, name="accept-origin"),
    path("projects/<str:project_id>/remove/", projects.remove, name="remove-project"),
    path("projects/<str:project_id>/try/", projects.try_checks, name="try-checks"),
    path("projects/<str:project_id>/disk/", disk.show, name="project-disk"),
    path("projects/<str:project_id>/clean-up/", disk.clean_up, name="project-clean-up"),
    path("agents/", agents.index, name="agents"),
    # No Profile's name begins with a dash.
    path("agents/-/new/", agents.add, name="add-agent"),
    path("agents/-/local/", local.add, name="add-local-model"),
    path("agents/-/local/models/", local.models, name="local-models"),
    path("agents/-/catalogue/", catalogue.show, name="catalogue"),
    path("agents/-/catalogue/fetch/", catalogue.fetch, name="fetch-registry"),
    path("agents/-/catalogue/add/", catalogue.add, name="add-from-registry"),
    path("agents/<str:name>/", agents.show, name="agent"),
    path("agents/<str:name>/test/", agents.test, name="test-agent"),
    path("agents/<str:name>/install/", agents.install, name="install-agent"),
    path("agents/<str:name>/sign-in/", signing_in.sign_in, name="sign-agent-in"),
    path("agents/<str:name>/import/", agents.import_setup, name="import-agent"),
    path("agents/<str:name>/remove/", agents.remove, name="remove-agent"),
    path("people/", people.index, name="people"),
    path("people/remove/", people.remove, name="remove-person"),
    path("tokens/", tokens.index, name="tokens"),
    path("tokens/<str:token_id>/revoke/", tokens.revoke, name="revoke-token"),
    path("works/new/", new_work.new_work, name="new-work"),
    path("works/new/advice/", insights.advice, name="agent-advice"),
    path("works/new/same-task/", new_work.same_task, name="same-task"),
    path("templates/<str:template_id>/remove/", new_work.delete_template, name="remove-template"),
    path("attention/", attention.attention, name="attention"),
    path("", include("agentbox.web.work.urls")),
    path("works/<str:work_id>/<str:action>/", steering.steer, name="steer"),
    path("approvals/<str:approval_id>/", steering.answer, name="answer"),
]
