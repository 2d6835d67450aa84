"""Opens, answers and expires Approvals. The first answer wins."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from runs import rules
from runs.approval_policy import Ruling
from runs.models import Approval
from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.errors import Invalid, WrongState
from works.models import Decision, Work
from works.secrets import masker_for
from works.vocabulary import Reason, Status


def open_approval(approval: Approval, ruling: Ruling | None, actor: Actor) -> Approval:
    if ruling:
        approval.status = Approval.Status.ALLOWED if ruling.allowed else Approval.Status.DENIED
        approval.answered_by, approval.answered_at, approval.delivered = ruling.rule, timezone.now(), True
    ledger.create(approval, actor, "status", "kind", "answered_by")
    _show_on_work(approval.work, actor)
    return approval


@transaction.atomic
def answer_approval(
    *, approval: Approval, allow: bool, note: str = "", remember: bool = False, actor: Actor
) -> Approval:
    actor.require_owner("answer approvals")
    work = Work.objects.select_for_update().get(pk=approval.work_id)
    approval = Approval.objects.get(pk=approval.pk)
    if approval.status == Approval.Status.EXPIRED:
        raise WrongState("This request has expired: the agent no longer waits for it.", code="expired")
    if approval.status != Approval.Status.PENDING:
        raise WrongState(
            f"This request was already {approval.status} by {approval.answered_by}.", code="already_answered"
        )
    if remember and not allow:
        raise Invalid("remember", "Only an allowed request can be remembered.")
    if remember:
        rules.remember(approval, actor)
    note = masker_for(work).text(note)
    status = Approval.Status.ALLOWED if allow else Approval.Status.DENIED
    ledger.change(approval, status, actor, status=status, note=note, answered_by=actor.name, answered_at=timezone.now())
    if note:
        # The protocol's answer has no room for a note, so it travels as a message, which successors see too.
        text = f"I {status} this request: {Truncator(approval.title).chars(300)}\n{note}"
        decide(work, Decision.Kind.MESSAGE, text, actor, approval=approval.id)
    _show_on_work(work, actor)
    return approval


def expire(work: Work, approvals: QuerySet[Approval], actor: Actor) -> list[Approval]:
    """An "allow" that the agent never got expires too, so that no record claims a call ran when it did not."""
    lapsing = list(
        approvals.filter(Q(status=Approval.Status.PENDING) | Q(status=Approval.Status.ALLOWED, delivered=False))
    )
    for approval in lapsing:
        ledger.change(approval, "expired", actor, status=Approval.Status.EXPIRED)
    _show_on_work(work, actor)
    return lapsing


def _show_on_work(work: Work, actor: Actor) -> None:
    first = work.approvals.filter(status=Approval.Status.PENDING).order_by("created_at").first()
    if first:
        detail = Truncator(first.title).chars(300)
        ledger.change(work, "waiting", actor, status=Status.WAITING, reason=Reason.APPROVAL, reason_detail=detail)
    elif work.reason == Reason.APPROVAL:
        ledger.change(work, "running", actor, status=Status.RUNNING, reason="", reason_detail="")
