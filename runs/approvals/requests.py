"""Takes a running agent's permission requests to the policy or to a person, and brings the answers back."""

import asyncio
import time
from datetime import timedelta

from asgiref.sync import sync_to_async
from django.utils import timezone

from runs import limits
from runs.acp.recorder import Recorder
from runs.acp.tools import ToolCall
from runs.agents.launch import LaunchPlan
from runs.approvals import answers
from runs.approvals.policy import PolicyDecision, RequestPolicy
from runs.approvals.rules import active_rules
from runs.lifecycle.claims import Claim
from runs.models import Approval, Job
from works import ledger
from works.models import Attempt

POLL_S = 0.03


class ApprovalRequests:
    def __init__(
        self, claim: Claim, attempt: Attempt, plan: LaunchPlan, policy: RequestPolicy, recorder: Recorder
    ) -> None:
        self._claim = claim
        self._attempt = attempt
        self._project_id = str(claim.job.project_id)
        self._plan = plan
        self._policy = policy
        self._recorder = recorder
        # Requests are taken only during a turn that nobody has cancelled.
        self.is_open = False
        self.waiting = 0
        self._is_parked = False
        self._error: Exception | None = None
        # Titles of this turn's denied and expired requests.
        self.denied: list[str] = []
        self.expired: list[str] = []

    def park(self) -> bool:
        """Leave the open requests to a later Attempt. Returns False if they have been answered meanwhile."""
        with self._claim.transaction():
            self._is_parked = self._attempt.approvals.filter(status=Approval.Status.PENDING).exists()
            Job.objects.filter(pk=self._claim.job.pk).update(asked_to_end=self._is_parked)
        return self._is_parked

    async def decide(self, call: ToolCall) -> bool | None:
        try:
            return await self._decide(call)
        except Exception as error:
            self._error, self.is_open = error, False
            # An error during cleanup has replaced a CancelledError, and the task will not be cancelled again.
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from error
        # Any answer, even an error, would let the agent go on. So block until the Conversation ends the session.
        return await asyncio.Future[bool]()

    def verify(self) -> None:
        """Raise the error, if any, that kept a request from being recorded or answered."""
        if self._error:
            raise self._error

    async def _decide(self, call: ToolCall) -> bool | None:
        if not self.is_open:
            return None
        if call.own_tool and self._plan.inbox and self._plan.harness.asks_for_own_tools:
            return True
        detail = self._plan.masker.data(call.detail)
        title = self._plan.masker.data(call.title) or detail[:200] or call.kind
        saved = active_rules(self._project_id).values_list("pattern", "id")
        rules = {pattern: rule_id async for pattern, rule_id in saved}
        decision = self._policy.decision_for(call, rules) or await sync_to_async(self._granted)(call.kind, detail)
        if decision is None and self._attempt.question:
            # Waiting for a person would change the Work's status.
            decision = PolicyDecision(False, "rule:only-answering")
        elif decision is None and len(detail) > limits.APPROVAL_CHARACTERS:
            decision = PolicyDecision(False, "limit:too-long-to-show")
        elif decision is None and self.waiting >= limits.PENDING_APPROVALS:
            decision = PolicyDecision(False, "limit:too-many-pending")
        if decision:
            request = Approval(kind=call.kind, title=title, detail=detail[: limits.TOOL_OUTPUT_CHARACTERS])
            approval = await sync_to_async(self._open)(request, decision)
        else:
            lacking = [pattern for pattern in self._policy.patterns(call) or [] if pattern not in rules]
            patterns = lacking if self._plan.masker.data(lacking) == lacking else []
            approval = await self._ask_a_person(Approval(kind=call.kind, title=title, detail=detail, patterns=patterns))
        self._announce(approval)
        if approval.status == Approval.Status.ALLOWED:
            return True
        if not self.is_open:
            return None
        (self.denied if approval.status == Approval.Status.DENIED else self.expired).append(title[:300])
        return False

    def _granted(self, kind: str, detail: str) -> PolicyDecision | None:
        """Use up an approval that a person gave for this exact request while the Attempt was parked."""
        grants = Approval.objects.filter(
            attempt__work=self._attempt.work_id,
            attempt__status=Attempt.Status.PARKED,
            attempt__role=self._attempt.role,
            attempt__review=self._attempt.review,
            attempt__binding_revision=self._attempt.binding_revision,
            status=Approval.Status.ALLOWED,
            delivered=False,
            kind=kind,
            detail=detail,
        )
        if detail and (grant := grants.first()):
            with self._claim.transaction():
                ledger.change(grant, "used", self._claim.actor, delivered=True)
            return PolicyDecision(True, grant.answered_by)
        return None

    async def _ask_a_person(self, request: Approval) -> Approval:
        timeout_s = self._plan.harness.approval_patience_s
        deadline = time.monotonic() + timeout_s if timeout_s else float("inf")
        self.waiting += 1
        # Shielded: if the agent withdrew its request during the insert, the row would stay pending.
        opening = asyncio.ensure_future(sync_to_async(self._open)(request, None))
        try:
            approval = await asyncio.shield(opening)
            self._announce(approval)
            pending = Approval.objects.filter(pk=approval.pk, status=Approval.Status.PENDING)
            while self.is_open and time.monotonic() < deadline and await pending.aexists():
                await asyncio.sleep(POLL_S)
            return await sync_to_async(self._close)(approval, deliver=self.is_open)
        except asyncio.CancelledError:
            self._announce(await sync_to_async(self._close)(await opening, deliver=False))
            raise
        finally:
            self.waiting -= 1

    def _open(self, request: Approval, decision: PolicyDecision | None) -> Approval:
        timeout_s = self._plan.harness.approval_patience_s
        request.expires_at = timezone.now() + timedelta(seconds=timeout_s) if timeout_s and not decision else None
        with self._claim.on_work() as work:
            request.work, request.attempt = work, self._attempt
            return answers.open_approval(request, decision, self._claim.actor)

    def _close(self, approval: Approval, *, deliver: bool) -> Approval:
        row = Approval.objects.filter(pk=approval.pk)
        with self._claim.on_work() as work:
            if deliver:
                row.filter(status__in=(Approval.Status.ALLOWED, Approval.Status.DENIED)).update(delivered=True)
            if not self._is_parked:
                answers.expire(work, row, self._claim.actor)
            return row.get()

    def _announce(self, approval: Approval) -> None:
        self._recorder.emit(
            "approval",
            id=approval.id,
            status=approval.status,
            kind=approval.kind,
            title=approval.title[:2000],
            answered_by=approval.answered_by or None,
        )
