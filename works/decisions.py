"""Records Decisions, and finds the user's messages and comments that no agent has handled yet."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Max, Min, QuerySet

from works import ledger
from works.actor import Actor
from works.config.secrets import masker_for
from works.models import Attempt, Concern, Decision, Work
from works.vocabulary import Outcome

# A Work cannot complete until an agent has been sent every Decision of these kinds.
MESSAGES = (Decision.Kind.MESSAGE, Decision.Kind.AMENDMENT)
# The kinds that also apply to the Work's tasks, and to the other candidates of its Comparison.
ABOUT_THE_TASK = (Decision.Kind.DESIGN, Decision.Kind.QUESTION, *MESSAGES)


def decide(
    work: Work, kind: Decision.Kind, text: str, actor: Actor, *, attempt: Attempt | None = None, **data: Any
) -> Decision:
    """Record a Decision, credited to `attempt`'s agent if given, else to `actor`. Call with the Work's row locked."""
    number = (work.decisions.aggregate(last=Max("number"))["last"] or 0) + 1
    author = f"{attempt.seat_label.lower()} ({attempt.profile})" if attempt else actor.name
    decision = Decision(
        work=work, number=number, kind=kind, text=masker_for(work).text(text), actor=author, attempt=attempt, data=data
    )
    return ledger.create(decision, actor, "kind", "number")


def accept_concerns(work: Work, concerns: Sequence[Concern], actor: Actor) -> None:
    for concern in concerns:
        ledger.change(concern, "accepted", actor, accepted_by=actor.name)
    if concerns:
        listed = [f"- {concern.get_kind_display()}: {concern.detail}" for concern in concerns]
        text = "\n".join([f"Accepted these concerns about {work.head_sha[:12]}:", *listed])
        decide(work, Decision.Kind.ACCEPTANCE, text, actor, concerns=[concern.kind for concern in concerns])


def open_requests(work: Work) -> list[Decision]:
    """The user's change requests that are still open. One closes when an Executor gets it and reports `implemented`.

    A Reviewer may have read them, but it cannot change anything.
    """
    answered = work.attempts.steps().filter(outcome=Outcome.IMPLEMENTED).aggregate(upto=Max("last_decision"))["upto"]
    if answered is None and work.tasks:
        # A split may complete without any Executor of its own.
        answered = work.decisions.filter(data__has_key="tasks").aggregate(first=Min("number"))["first"]
    messages = work.decisions.filter(kind=Decision.Kind.MESSAGE, number__gt=answered or 0).order_by("number")
    # Before the first implementation, the Executor's turn is still to come. Only comments on lines need tracking.
    return [
        message
        for message in messages
        if "findings" in message.data or not (answered is None or message.data.keys() & {"approval", "answers"})
    ]


def open_comments(work: Work) -> list[dict[str, Any]]:
    return [finding for message in open_requests(work) for finding in message.data.get("findings", ())]


def undelivered_messages(work: Work) -> QuerySet[Decision]:
    return work.decisions.filter(kind__in=MESSAGES, number__gt=work.delivered).order_by("number")
