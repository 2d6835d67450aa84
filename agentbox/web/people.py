"""The page on which owners invite and remove people."""

from collections.abc import Callable
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agentbox.auth import names
from agentbox.auth.people import invite, people, remove_person, standing_of
from agentbox.auth.roles import role_of
from agentbox.web.forms.fields import LayoutForm
from agentbox.web.forms.submit import submit, submit_button
from works.actor import FIRST_OWNER, Actor, Scope

_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


class InvitationForm(LayoutForm):
    name = forms.CharField(
        max_length=names.MAX_LENGTH,
        help_text="The audit shows it as the actor.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    role = forms.ChoiceField(
        choices=[(Scope.VIEWER, "Viewer: reads, and changes nothing"), (Scope.OWNER, "Owner: does everything")]
    )
    layout = {"": "name:half role:half"}  # noqa: RUF012


@never_cache
def index(request: HttpRequest) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), ""

    def prepare(actor: Actor) -> Callable[[], str]:
        def act() -> str:
            """The link is not in the stored response, so a reload does not show it again."""
            nonlocal link
            _, path = invite(actor=actor, **form.cleaned_data)
            link = request.build_absolute_uri(settings.AGENTBOX_PUBLIC_URL + path)
            return request.path

        return act

    if (done := submit(request, form, prepare)) and not link:
        return done
    context = {
        "form": InvitationForm() if link else form,
        "link": link,
        "invited": form.cleaned_data["name"] if link else "",
        "is_local": urlsplit(link).hostname in _THIS_MACHINE,
        "rows": [(each, role_of(each), standing_of(each), each.username == FIRST_OWNER) for each in people()],
    }
    return render(request, "people.html", context)


@require_POST
def remove(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "").replace("\0", "")
    return submit_button(request, lambda actor: remove_person(name=name, actor=actor), to=reverse("people"))
