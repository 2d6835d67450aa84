"""What every tab shows above its content: where the Work stands, and the one thing to do next."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.text import Truncator

from agentbox.auth.guard import is_viewer
from agentbox.status.reading import NextStep, StepCode, merge_step, push_step, read_work
from agentbox.text import legible
from runs.actions.agents.signing_in import awaited_sign_in
from runs.actions.comparisons import why_not_comparable
from schedules.models import Schedule
from works.config.versions import version_of
from works.evidence.checks import due_checks
from works.models import ArtifactRef, Work
from works.vocabulary import Phase, Status


@dataclass(frozen=True)
class Button:
    """Posts to the steering `action`, or else leads to `link`."""

    label: str
    action: str = ""
    link: str = ""
    style: str = "primary"
    confirm: str = ""


STOP = Button("Stop", "stop", style="")
_ACTIONS = {
    StepCode.START: "start",
    StepCode.RESUME: "start",
    StepCode.RETRY: "retry",
    StepCode.LIFT_BUDGET: "retry",
    StepCode.ACCEPT_NO_CHANGES: "accept",
    StepCode.FINALIZE: "finalize",
    StepCode.SEND_BACK: "send-back",
    StepCode.MERGE: "integrate",
    StepCode.RETRY_MERGE: "integrate",
    StepCode.OPEN_PULL_REQUEST: "pull-request",
    StepCode.UPDATE_PULL_REQUEST: "pull-request",
}
_TIMELINE_ANCHORS = {
    StepCode.APPROVE: "needs-you",
    StepCode.ANSWER: "message",
    StepCode.ACCEPT_GAP: "needs-you",
    StepCode.RAISE_BUDGET: "needs-you",
    StepCode.RESOLVE_CHECK: "needs-you",
}
_ANYWAY = {"integrate": "Merge it anyway? This is recorded.", "pull-request": "Push it anyway?"}
# The tab that has the form for the step, and so needs no link to it.
_TAB_WITH_FORM = {StepCode.APPROVE: "timeline", StepCode.ACCEPT_PLAN: "plan"}


def find_work(work_id: str) -> Work:
    return get_object_or_404(
        Work.objects.select_related("project").prefetch_related("integrations", "concerns"), pk=work_id
    )


def render_tab(request: HttpRequest, work: Work, tab: str, seen: str = "", **context: Any) -> HttpResponse:
    """Render a tab with the header. `seen` is the commit shown, if it may be behind the head."""
    reading, commit = read_work(work), seen or work.head_sha
    phases: list[str] = list(work.table.phases)
    at = phases.index(work.phase) + (work.status == Status.COMPLETED)
    step = _button(work, reading.next_step, tab)
    other_ways = [_button(work, way, tab) for way in _other_ways(work, reading.next_step)]
    if profile := awaited_sign_in(work):
        step, other_ways = Button("Sign in", link=reverse("agent", args=[profile.name])), [step]
    if is_viewer(request):
        step = None
    header = {
        "work": work,
        "schedule": Schedule.objects.filter(occurrences=work.occurrence).first() if work.occurrence else None,
        "tab": tab,
        "seen": seen,
        "version": version_of(work, head_sha=commit),
        "reading": reading,
        "phases": [
            (phase.label, _past_state(work, phase) if index < at else "now" if index == at else "ahead")
            for index, phase in enumerate(work.table.phases)
            # The Executor of a split only makes repairs.
            if not (work.is_split and phase == Phase.EXECUTE and index != at)
        ],
        "step": step,
        "other_ways": other_ways,
        "can_waive_review": "review" in phases and work.head_sha != work.base_sha and not work.has_ended,
        "can_compare": work.takes_messages and not why_not_comparable(work),
        "can_stop": step != STOP and work.status == Status.WAITING and not work.intent,
        "has_plan": "plan" in phases or work.artifacts.filter(kind=ArtifactRef.Kind.PLAN).exists(),
    }
    return render(request, f"work/{tab}.html", header | context)


def _confirmation_text(work: Work, action: str) -> str:
    """What to ask before a merge or a push, so that the open concerns are seen on whichever tab."""
    listed = [f"{each.get_kind_display()}: {Truncator(each.detail).chars(300)}" for each in work.open_concerns]
    listed += ["This chooses it from its Comparison, and ends the other candidates."] if work.awaits_choice else []
    return "\n\n".join([*map(legible, listed), _ANYWAY[action]]) if listed and action in _ANYWAY else ""


def _past_state(work: Work, phase: Phase) -> str:
    """A tick says that the phase verified something, so a phase with nothing to do shows as skipped."""
    if phase == Phase.CHECKS:
        return "past" if (work.result.get("checked") if work.result else due_checks(work)) else "skipped"
    return "skipped" if phase == Phase.REVIEW and work.review_is_waived else "past"


def _other_ways(work: Work, step: NextStep) -> list[NextStep]:
    """The ways to deliver a completed Work, other than its next step."""
    if work.status != Status.COMPLETED or work.is_delivered or work.integration:
        return []
    ways = [push_step(work), merge_step(work)] if work.project.remote_url and not work.parent_id else [merge_step(work)]
    return [way for way in ways if way != step]


def _button(work: Work, step: NextStep, tab: str) -> Button | None:
    if _TAB_WITH_FORM.get(step.code) == tab:
        return STOP
    if action := _ACTIONS.get(step.code):
        question = _confirmation_text(work, action)
        merge = "Land it" if work.parent_id else f"Merge into {work.target_branch}"
        label = f"{merge} anyway" if work.open_concerns and step.code == StepCode.MERGE else step.text
        # The button only retries. The card on the timeline says what to do first.
        label = str(StepCode.RETRY.label) if step.code == StepCode.RETRY else label
        return Button(label, action, confirm=question)
    if anchor := _TIMELINE_ANCHORS.get(step.code):
        return Button(step.text, link=f"{reverse('work', args=[work.id])}#{anchor}")
    if step.code == StepCode.ACCEPT_PLAN:
        return Button(step.text, link=reverse("work-plan", args=[work.id]))
    if step.code == StepCode.CHOOSE:
        return Button(step.text, link=reverse("comparison", args=[work.comparison_id]))
    if step.code == StepCode.SEE_PULL_REQUEST:
        return Button(step.text, link=work.pull_request.url)
    return None if work.has_ended or work.intent else STOP
