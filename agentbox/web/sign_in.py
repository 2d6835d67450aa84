"""Signing in with a one-time link, and out."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from agentbox.auth import people
from agentbox.auth.guard import open_to_viewers
from agentbox.auth.sessions import begin_session, end_session


@login_not_required
@require_GET
def sign_in(request: HttpRequest) -> HttpResponse:
    code = request.GET.get("code", "")
    if code and (person := people.spend_sign_in_link(code)):
        begin_session(request, person)
    if request.user.is_authenticated:
        page = request.GET.get("next", "")
        ours = page.startswith("/") and url_has_allowed_host_and_scheme(page, allowed_hosts=None)
        return HttpResponseRedirect(page) if ours else redirect("board")
    return render(request, "sign_in.html", {"spent": bool(code)}, status=403 if code else 200)


@open_to_viewers
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    end_session(request)
    return redirect("sign-in")
