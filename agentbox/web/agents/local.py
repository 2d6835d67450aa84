"""The form that adds an agent for a self-hosted model server, such as Ollama."""

import json
from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.auth.guard import owners_only
from agentbox.auth.roles import person_actor
from agentbox.onboarding.local_models import choose_model, list_models
from agentbox.web.agents.views import store_and_test
from agentbox.web.forms.fields import CODE, LayoutForm, line
from agentbox.web.forms.submit import REFUSALS, all_messages_of, submit
from works.actor import Actor

BUTTONS = 30


class LocalForm(LayoutForm):
    base_url = line(
        "Server",
        "Its address. Ollama listens on port 11434, llama.cpp on 8080.",
        placeholder="localhost:11434",
        autofocus=True,
        **CODE,
    )
    model = line(help_text="Leave it empty if the server has only one.", **CODE)
    name = line(help_text="By default, the model's.", autocomplete="off")
    api_key_env = line("Key variable", "Only if the server wants a key. Its name, not the key.", **CODE)
    layout = {"": "base_url model", "More options": "name:half api_key_env:half"}  # noqa: RUF012


@owners_only
def add(request: HttpRequest) -> HttpResponse:
    form = LocalForm(request.POST or None)
    form.fields["base_url"].widget.attrs |= {
        "hx-post": reverse("local-models"),
        # Not while typing, which would send the key to addresses that are only half typed.
        "hx-trigger": "load, change",
        "hx-target": "next [aria-live]",
        "hx-sync": "this:replace",
    }

    def prepare(actor: Actor) -> Callable[[], str]:
        choice = choose_model(form.cleaned_data, actor)
        if choice.warning:
            messages.warning(request, choice.warning)
        return lambda: reverse("agent", args=[store_and_test(choice.store, actor).name])

    return submit(request, form, prepare) or render(request, "agents/local.html", {"form": form})


@require_POST
def models(request: HttpRequest) -> HttpResponse:
    typed = {name: request.POST.get(name, "") for name in ("base_url", "api_key_env")}
    try:
        found = list_models(typed, person_actor(request.user)) if typed["base_url"].strip() else []
    except REFUSALS as error:
        return render(request, "agents/served.html", {"problems": all_messages_of(error)})
    buttons = [(model, json.dumps({"model": model.id})) for model in found[:BUTTONS]]
    return render(request, "agents/served.html", {"buttons": buttons, "more": len(found) - len(buttons)})
