"""The first tab: what has happened, what is happening, and what needs the user."""

from django.http import HttpRequest, HttpResponse

from agentbox.web.work.header import find_work, render_tab
from agentbox.web.work.history import attempts_of, history_of
from agentbox.web.work.sidebar import side_of
from runs.actions.checks.known_failures import acceptable_runs
from runs.actions.checks.send_back import setup_has_failed
from runs.models import Approval
from works.evidence.attachment_limit import MAX_ATTACHMENT_BYTES
from works.evidence.attachments import attachments_of
from works.evidence.checks import failing_at_head
from works.vocabulary import Phase

# Older Attempts show only their result until they are opened.
OPEN_ATTEMPTS = 2


def show(request: HttpRequest, work_id: str) -> HttpResponse:
    work = find_work(work_id)
    attempts = attempts_of(work)
    history, attachments = history_of(work, attempts), attachments_of(work).in_bulk()
    for decision in (entry for kind, entry in history if kind == "decision"):
        decision.attached = [attachments.pop(each) for each in decision.data.get("attachments", ())]
    return render_tab(
        request,
        work,
        "timeline",
        description=work.objective.strip().removeprefix(work.title).strip(),
        history=history,
        first_attachments=list(attachments.values()),
        can_accept_failures=bool(acceptable_runs(work)),
        setup_failed=setup_has_failed(work),
        most_bytes=MAX_ATTACHMENT_BYTES,
        failing=failing_at_head(work) if work.phase == Phase.CHECKS else [],
        open_after=len(attempts) - OPEN_ATTEMPTS,
        approvals=work.approvals.filter(status=Approval.Status.PENDING).order_by("created_at"),
        **side_of(work, attempts),
    )
