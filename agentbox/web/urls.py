"""The pages' routes."""

from django.urls import path

from agentbox.web import attention, setup, sign_in, steering, work, works

urlpatterns = [
    path("", works.board, name="board"),
    path("sign-in/", sign_in.sign_in, name="sign-in"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("projects/", setup.projects, name="projects"),
    path("projects/<str:project_id>/", setup.projects, name="project"),
    path("agents/", setup.agents, name="agents"),
    path("agents/<str:name>/", setup.agents, name="agent"),
    path("agents/<str:name>/test/", setup.test_agent, name="test-agent"),
    path("works/new/", works.new_work, name="new-work"),
    path("attention/", attention.attention, name="attention"),
    path("works/<str:work_id>/", work.show, name="work"),
    path("works/<str:work_id>/<str:action>/", steering.steer, name="steer"),
    path("approvals/<str:approval_id>/", steering.answer, name="answer"),
]
