"""The list of Portfolios, and a Portfolio's page with its dependency graph."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.inputs.coordination import AddWorksInput, PortfolioInput, RenameInput
from agentbox.inputs.fields import Input, validated
from agentbox.web.coordination.dependencies import open_works
from agentbox.web.coordination.graph import graph_of
from agentbox.web.forms.submit import in_place, redirect_after, submit_button
from runs.actions.relations import portfolios
from works.actor import Actor
from works.models import Portfolio

SHOWN = 100

_ACTIONS: dict[str, tuple[Callable[..., None], type[Input]]] = {
    "add": (portfolios.add_works, AddWorksInput),
    "remove": (portfolios.remove_works, AddWorksInput),
    "rename": (portfolios.rename_portfolio, RenameInput),
    "revert": (portfolios.prepare_reverts, Input),
    "delete": (portfolios.remove_portfolio, Input),
}
_BADGES = {
    "empty": ("", "Empty"),
    "open": ("running", "Under way"),
    "failed": ("waiting", "Stopped at a failure"),
    "done": ("merged", "Done"),
    "reverted": ("", "Reverted"),
}


def _page_of(portfolio: Portfolio) -> str:
    return reverse("portfolio", args=[portfolio.id])


def _summary(portfolio: Portfolio) -> dict[str, Any]:
    works = portfolios.members(portfolio)
    tone, words = _BADGES[portfolios.portfolio_status(works)]
    own = [work for work in works if not work.reverts_id and not work.superseded_by_id]
    done = sum(work.is_delivered for work in own)
    return {"portfolio": portfolio, "works": works, "tone": tone, "words": words, "done": done, "total": len(own)}


def index(request: HttpRequest) -> HttpResponse:
    def prepare(actor: Actor) -> Callable[[], str]:
        fields = validated(PortfolioInput, {"name": request.POST.get("name", "")})
        return redirect_after(partial(portfolios.create_portfolio, actor=actor, **fields), _page_of)

    if request.method == "POST":
        return in_place(request, prepare, leaves_page=True)
    rows = [_summary(portfolio) for portfolio in Portfolio.objects.order_by("-created_at")[:SHOWN]]
    return render(request, "coordination/portfolios.html", {"rows": rows})


def show(request: HttpRequest, portfolio_id: str) -> HttpResponse:
    context = _summary(get_object_or_404(Portfolio, pk=portfolio_id))
    works = [work for work in context["works"] if not work.superseded_by_id]
    reverted = {work.reverts_id for work in works if work.status != "cancelled"}
    context |= {
        "graph": graph_of([work for work in works if not work.reverts_id]),
        "reverts": graph_of([work for work in works if work.reverts_id]),
        "superseded": [work for work in context["works"] if work.superseded_by_id],
        "can_revert": any(
            work.merged_sha and not (work.reverts_id or work.parent_id) and work.id not in reverted for work in works
        ),
        "choices": [work for work in open_works() if not work.portfolio_id],
    }
    return render(request, "coordination/portfolio.html", context)


@require_POST
def act(request: HttpRequest, portfolio_id: str, action: str) -> HttpResponse:
    if action not in _ACTIONS:
        raise Http404
    portfolio, (function, serializer) = get_object_or_404(Portfolio, pk=portfolio_id), _ACTIONS[action]
    sent = {"works": request.POST.getlist("add") + request.POST.getlist("remove"), "name": request.POST.get("name")}
    typed = {name: value for name, value in sent.items() if name in serializer().fields}
    return submit_button(
        request,
        lambda actor: function(portfolio=portfolio, actor=actor, **validated(serializer, typed)),
        to=reverse("portfolios") if action == "delete" else _page_of(portfolio),
    )
