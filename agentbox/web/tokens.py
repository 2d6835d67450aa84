"""The page for scripts: their tokens, and the API's reference."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from agentbox.auth.roles import invited_person, person_actor
from agentbox.auth.tokens import active_tokens, create_token, revoke_token
from agentbox.http.middleware import POLICY
from agentbox.inputs.consequences import of_sharing_a_name
from agentbox.inputs.idempotency import once
from agentbox.web.forms.fields import LayoutForm
from agentbox.web.forms.submit import form_key, submit_button
from works.actor import Scope


class TokenForm(LayoutForm):
    name = forms.CharField(max_length=100, help_text="The audit shows it as the actor.")
    scope = forms.ChoiceField(
        label="May",
        choices=[
            (Scope.CONTROLLER, "Steer Works, but not approve or merge"),
            (Scope.OWNER, "Do everything"),
            (Scope.VIEWER, "Only read"),
        ],
    )
    layout = {"": "name:half scope:half"}  # noqa: RUF012


@never_cache
def index(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""

    def create() -> tuple[int, str]:
        """Create the token. Its secret is not in the stored response, so a reload does not show it again."""
        nonlocal secret
        secret = create_token(actor=person_actor(request.user), **form.cleaned_data)
        return 200, ""

    warnings = []
    if form.is_valid():
        once(form_key(request), request.path, lambda: create)
        warnings = of_sharing_a_name(form.cleaned_data["name"], invited_person(person_actor(request.user)))
        form = TokenForm()
    context = {"form": form, "secret": secret, "warnings": warnings, "tokens": active_tokens()}
    return render(request, "tokens.html", context)


@require_POST
def revoke(request: HttpRequest, token_id: str) -> HttpResponse:
    return submit_button(request, lambda actor: revoke_token(token_id=token_id, actor=actor), to=reverse("tokens"))


@require_GET
def reference(request: HttpRequest) -> HttpResponse:
    page = render(request, "reference.html")
    # Swagger UI draws its icons from data addresses.
    page["Content-Security-Policy"] = POLICY.replace("img-src 'self'", "img-src 'self' data:")
    return page
