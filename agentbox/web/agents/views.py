"""The list of agents, an agent's page, and their buttons."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.auth.guard import owners_only
from agentbox.demo.profiles import is_scripted
from agentbox.diagnostics.agent_status import is_set, readiness_of
from agentbox.diagnostics.doctor import sandbox_health
from agentbox.inputs import consequences, to_action
from agentbox.onboarding.agent_config import import_action
from agentbox.status.accounts import all_accounts
from agentbox.status.capabilities import capability_rows
from agentbox.status.profile_usage import ProfileUsage, running_by_profile, usage_by_profile
from agentbox.web.agents.form import ProfileForm
from agentbox.web.first_run import next_page, offers
from agentbox.web.forms.submit import in_place, redirect_after, submit, submit_button, submit_removal
from runs.actions.agents.agent_setup import request_install, request_probe
from runs.actions.removal import retire_profile
from runs.agents.launch_record import offered_capabilities
from runs.harnesses import HARNESSES
from runs.sandbox.provider import probe
from works import home
from works.actor import Actor
from works.config.capabilities import Support, assess_capabilities
from works.config.profiles import account_limit, account_of
from works.config.versions import version_of
from works.models import Profile
from works.vocabulary import Capability

# Further models are offered only in the field's autocomplete list.
MODEL_BUTTONS = 12


def _page_of(profile: Profile) -> str:
    return reverse("agent", args=[profile.name])


def _rows(*profiles: Profile) -> list[dict[str, Any]]:
    used, running = defaultdict(ProfileUsage, usage_by_profile()), running_by_profile()
    return [
        {
            "agent": readiness_of(profile),
            "attempts": used[profile.name].attempts,
            "running": running[profile.name],
            "usage": used[profile.name].total,
            "limit": account_limit(profile),
        }
        for profile in profiles
    ]


def index(request: HttpRequest) -> HttpResponse:
    every = _rows(*Profile.objects.order_by("name"))
    rows = [row for row in every if not is_scripted(row["agent"].profile.name)]
    agents = defaultdict(list)
    for row in rows:
        agents[account_of(row["agent"].profile)].append(row["agent"])
    context = {
        "rows": rows,
        "accounts": [(account, agents[account.name]) for account in all_accounts() if account.name in agents],
        "scripted": [row for row in every if is_scripted(row["agent"].profile.name)],
        "offers": offers(),
        "problems": HARNESSES.problems,
        "sandbox": sandbox_health(),
    }
    return render(request, "agents/index.html", context)


@transaction.atomic
def store_and_test(store: Callable[[], Profile], actor: Actor) -> Profile:
    saved = store()
    if readiness_of(saved).can_run:
        request_probe(profile=saved, actor=actor)
    return saved


def _save(form: ProfileForm, actor: Actor, profile: Profile | None = None) -> Callable[[], str]:
    store = to_action.profile_action(form.cleaned_data | {"version": profile and version_of(profile)}, actor, profile)

    def act() -> str:
        saved = store_and_test(store, actor)
        return _page_of(saved) if profile else next_page(_page_of(saved))

    return act


@owners_only
def add(request: HttpRequest) -> HttpResponse:
    harness = HARNESSES.get(request.GET.get("harness", "")) or next(iter(HARNESSES.values()))
    name_is_free = harness.package and not Profile.objects.filter(name=harness.name).exists()
    key = next((name for name in harness.key_variables if name.endswith("_API_KEY") and is_set(name)), "")
    form = ProfileForm(
        request.POST or None, harness=harness.name, name=harness.name if name_is_free else "", api_key_env=key
    )
    context = {"form": form, "secrets_file": home.secrets_file()}
    return submit(request, form, lambda actor: _save(form, actor)) or render(request, "agents/add.html", context)


def show(request: HttpRequest, name: str) -> HttpResponse:
    profile = get_object_or_404(Profile, name=name)
    form = ProfileForm(request.POST or None, profile)
    if done := submit(request, form, lambda actor: _save(form, actor, profile)):
        return done
    findings = readiness_of(profile).findings
    models = findings.get("models", [])
    tested = findings["capabilities"]["evidence"] if findings else {}
    told = {name: Support(**tested[name]) for name in tested.keys() & {Capability.SESSION_RESUME, Capability.MCP}}
    offered = offered_capabilities(profile, probe(), told)
    report = assess_capabilities(required=(), offered=offered, accepted=(), withheld=()).model_dump()
    context = _rows(profile)[0] | {
        "profile": profile,
        "form": form,
        # The other capabilities are known only after a handshake.
        "capabilities": [row for row in capability_rows(report) if row.name in offered],
        "consequences": consequences.of_removing_profile(profile),
        "models": models,
        "importable": HARNESSES[profile.harness].own_setup is not None,
        "model_buttons": [(model, json.dumps({"model": model["id"]})) for model in models[:MODEL_BUTTONS]],
    }
    return render(request, "agents/page.html", context)


@require_POST
def test(request: HttpRequest, name: str) -> HttpResponse:
    profile = get_object_or_404(Profile, name=name)
    return submit_button(request, lambda actor: request_probe(profile=profile, actor=actor), to=_page_of(profile))


@require_POST
def install(request: HttpRequest, name: str) -> HttpResponse:
    profile = get_object_or_404(Profile, name=name)
    return submit_button(
        request, lambda actor: request_install(harness=profile.harness, actor=actor), to=_page_of(profile)
    )


@require_POST
def import_setup(request: HttpRequest, name: str) -> HttpResponse:
    profile = get_object_or_404(Profile, name=name)

    def tell(notes: list[str]) -> str:
        messages.info(request, " ".join(notes))
        return _page_of(profile)

    return in_place(request, lambda actor: redirect_after(import_action(profile, actor), tell), leaves_page=True)


@require_POST
def remove(request: HttpRequest, name: str) -> HttpResponse:
    profile = get_object_or_404(Profile, name=name)
    return submit_removal(
        request,
        lambda: consequences.of_removing_profile(profile),
        lambda actor: retire_profile(profile=profile, actor=actor),
        to=reverse("agents"),
    )
