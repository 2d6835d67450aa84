"""The catalogue from which an agent is chosen, and its buttons."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from agentbox.web.forms.submit import in_place, redirect_after
from runs.actions.agents.catalogue import UNTESTED_WARNING, add_from_registry, fetch_registry
from runs.harnesses import HARNESSES
from runs.harnesses.acp_registry.catalogue import catalogue
from runs.harnesses.base import TESTED
from works.actor import Actor


def show(request: HttpRequest) -> HttpResponse:
    found, search = catalogue(), request.GET.get("q", "").strip()
    shown = [
        each
        for each in found.agents
        if all(word in f"{each.name} {each.label} {each.description}".casefold() for word in search.casefold().split())
    ]
    context = {
        "catalogue": found,
        "search": search,
        "known": [each for each in shown if each.source != "registry"],
        "offered": [each for each in shown if each.source == "registry"],
        "levels": TESTED,
        "problems": HARNESSES.problems,
        "warning": UNTESTED_WARNING,
    }
    return render(request, "agents/catalogue.html", context)


@require_POST
def fetch(request: HttpRequest) -> HttpResponse:
    return in_place(request, lambda actor: redirect_after(fetch_registry(actor=actor), lambda _: reverse("catalogue")))


@require_POST
def add(request: HttpRequest) -> HttpResponse:
    name, version = request.POST.get("name", ""), request.POST.get("version", "")

    def prepare(actor: Actor) -> Callable[[], str]:
        return redirect_after(
            lambda: add_from_registry(name=name, version=version, actor=actor),
            lambda _: f"{reverse('add-agent')}?{urlencode({'harness': name})}",
        )

    return in_place(request, prepare, leaves_page=True)
