"""Runs a form's or a button's action exactly once, then redirects. A refusal keeps what was typed."""

from collections.abc import Callable
from typing import TypeVar

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from rest_framework.exceptions import ValidationError

from agentbox.api.errors import field_errors
from agentbox.auth.roles import person_actor
from agentbox.inputs.idempotency import Act, once
from works.actor import Actor
from works.config.environment import digest_of
from works.errors import AgentBoxError, Invalid, WrongState

T = TypeVar("T")

# Validates the request outside a transaction, and returns the action. The action returns the address to redirect to.
Prepare = Callable[[Actor], Callable[[], str]]

REFUSALS = (ValidationError, AgentBoxError)


def _typed(request: HttpRequest) -> dict[str, object]:
    files = {name: [(file.name, file.size) for file in files] for name, files in request.FILES.lists()}
    return {**{name: values for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"}, **files}


def form_key(request: HttpRequest) -> str:
    """The form's idempotency key. It covers the content, so that a changed, resent form is a new request."""
    key = request.POST.get("idempotency_key", "")[:64]
    return f"{key}-{digest_of(_typed(request))}" if key else ""


def _perform(request: HttpRequest, prepare: Prepare) -> HttpResponse:
    def as_act() -> Act:
        act = prepare(person_actor(request.user))
        return lambda: (302, act())

    _, address = once(form_key(request), [request.path, _typed(request)], as_act)
    response = redirect(address)
    if (key := request.POST.get("idempotency_key", "")).isascii() and key.isalnum():
        # Tells the next page that the form's draft has arrived.
        response.set_cookie("agentbox_sent", key[:64], max_age=60, samesite="Strict")
    return response


def _messages_by_field(error: ValidationError | AgentBoxError) -> dict[str, list[str]]:
    return field_errors(error) if isinstance(error, ValidationError | Invalid) else {"": [error.detail]}


def all_messages_of(error: ValidationError | AgentBoxError) -> list[str]:
    return [text for texts in _messages_by_field(error).values() for text in texts]


def in_place(request: HttpRequest, prepare: Prepare, *, leaves_page: bool = False) -> HttpResponse:
    """Answer a `posts_to` form. The browser stays on its page, unless `leaves_page` is set and the action succeeds."""
    is_htmx = "HX-Request" in request.headers
    try:
        redirection = _perform(request, prepare)
    except REFUSALS as error:
        refusal = " ".join(all_messages_of(error))
        if is_htmx:
            return HttpResponse(refusal, status=409, content_type="text/plain; charset=utf-8")
        return render(request, "error.html", {"detail": refusal}, status=409)
    if not is_htmx:
        return redirection
    return HttpResponse(status=204, headers={"HX-Redirect": redirection["Location"]} if leaves_page else {})


def submit(request: HttpRequest, form: forms.Form, prepare: Prepare) -> HttpResponse | None:
    """Run a valid form's action and redirect. None means: render the page, with any errors on `form`."""
    if request.method != "POST" or not form.is_valid():
        return None
    try:
        return _perform(request, prepare)
    except REFUSALS as error:
        for name, messages in _messages_by_field(error).items():
            for message in messages:
                form.add_error(name if name in form.fields else None, message)
    return None


def redirect_after(action: Callable[[], T], address: Callable[[T], str]) -> Callable[[], str]:
    """The action for a `Prepare` function. `address` gets what `action` returned."""
    return lambda: address(action())


def submit_button(request: HttpRequest, action: Callable[[Actor], object], *, to: str) -> HttpResponse:
    """Run the action of a button that has no form fields, then go to `to`."""
    return in_place(request, lambda actor: redirect_after(lambda: action(actor), lambda _: to))


def submit_removal(
    request: HttpRequest, consequences: Callable[[], list[str]], remove: Callable[[Actor], None], *, to: str
) -> HttpResponse:
    """Refuse if the removal has a consequence that the page did not show."""

    def checked(actor: Actor) -> None:
        if unseen := [text for text in consequences() if text not in request.POST.getlist("warned")]:
            raise WrongState(f"{' '.join(unseen)} Reload the page to remove it all the same.")
        remove(actor)

    return submit_button(request, checked, to=to)
