"""A Comparison's page, and the page that adds candidates to a Work."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentbox.api.views.work.works import steering_action
from agentbox.auth.guard import owners_only
from agentbox.inputs.fields import validated
from agentbox.inputs.works import ChooseInput
from agentbox.status.comparison import DECIDED, READY, RUNNING, Overview, overview_of
from agentbox.web.forms.comparing import CompareFields
from agentbox.web.forms.submit import in_place, redirect_after, submit
from agentbox.web.user_records import agent_choices
from runs.actions import comparisons
from runs.models import Approval
from works.actor import Actor
from works.models import Comparison, Work

_BADGES = {RUNNING: ("running", "Under way"), READY: ("waiting", "Ready to choose"), DECIDED: ("merged", "Decided")}


def show(request: HttpRequest, comparison_id: str) -> HttpResponse:
    overview = overview_of(get_object_or_404(Comparison.objects.select_related("project"), pk=comparison_id))
    works = {each.work.id: each for each in overview.candidates}
    judgement, (tone, words) = overview.judgement, _BADGES[overview.status]
    results = [each for each in overview.candidates if each.has_result]
    words = "None has finished" if overview.status == READY and not results else words
    pending = Approval.objects.filter(work__in=[*works, *([judgement.work.id] if judgement else [])], status="pending")
    context = vars(overview) | {
        "first": overview.candidates[0].work,
        "tone": tone,
        "words": words,
        "matrix": _matrix(overview),
        "criteria": _criteria(overview),
        "letters": [(letter, works[key]) for letter, key in judgement.letters.items()] if judgement else [],
        "approvals": [(works.get(each.work_id), each) for each in pending.order_by("created_at")],
    }
    return render(request, "coordination/comparison.html", context)


def _matrix(overview: Overview) -> list[tuple[Any, list[Any]]]:
    """The cross tests: a row for each candidate's tests, with a cell for each candidate's code."""
    cells = {(cell["tests"], cell["code"]): cell for cell in overview.cross_tests}
    return [
        (tests, [(code, cells.get((tests.work.id, code.work.id))) for code in overview.candidates])
        for tests in overview.candidates
        if any(tests.work.id == key for key, _ in cells)
    ]


def _criteria(overview: Overview) -> list[tuple[str, list[Any]]]:
    """For each criterion, each candidate's verdict. An amended candidate may lack the criterion."""
    verdicts = [{each.text: each for each in candidate.evidence.criteria} for candidate in overview.candidates]
    texts = dict.fromkeys(text for judged in verdicts for text, each in judged.items() if each.met is not None)
    return [(text, [judged.get(text) for judged in verdicts]) for text in texts]


@require_POST
def choose(request: HttpRequest, comparison_id: str) -> HttpResponse:
    comparison = get_object_or_404(Comparison, pk=comparison_id)

    def prepare(actor: Actor) -> Callable[[], str]:
        work = validated(ChooseInput, {"work": request.POST.get("work")})["work"]
        return redirect_after(
            lambda: comparisons.choose(comparison=comparison, work=work, actor=actor),
            lambda _: reverse("work", args=[work.id]),
        )

    return in_place(request, prepare, leaves_page=True)


class AlsoTryForm(CompareFields):
    layout = {"": "executors judge:half"}  # noqa: RUF012


@owners_only
def also_try(request: HttpRequest, work_id: str) -> HttpResponse:
    work = get_object_or_404(Work, pk=work_id)
    form = AlsoTryForm(request.POST or None, initial={"judge": work.comparison.judge if work.comparison else ""})
    form.offer_agents(agent_choices())
    form.fields["executors"].help_text = ""

    def prepare(actor: Actor) -> Callable[[], str]:
        compare = steering_action("compare", work, form.cleaned_data, actor)
        return redirect_after(compare, lambda _: reverse("comparison", args=[work.comparison_id]))

    context = {"form": form, "work": work, "back": reverse("work", args=[work.id])}
    return submit(request, form, prepare) or render(request, "coordination/also_try.html", context)
