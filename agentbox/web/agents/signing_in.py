"""The buttons with which an agent is signed in from its page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from agentbox.web.forms.submit import submit_button
from runs.actions.agents.signing_in import answer_sign_in, cancel_sign_in, request_sign_in
from works.actor import Actor
from works.models import Profile


@sensitive_post_parameters("text")
@require_POST
def sign_in(request: HttpRequest, name: str) -> HttpResponse:
    profile, sent = get_object_or_404(Profile, name=name), request.POST

    def act(actor: Actor) -> None:
        if "method" in sent:
            request_sign_in(profile=profile, method=sent["method"], actor=actor)
        elif "cancel" in sent:
            cancel_sign_in(profile=profile, actor=actor)
        else:
            answer_sign_in(profile=profile, text=sent.get("text", ""), key=sent.get("key", "enter"), actor=actor)

    return submit_button(request, act, to=reverse("agent", args=[name]))
