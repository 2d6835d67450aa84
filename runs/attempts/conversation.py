"""Runs an Attempt's session and records it, while watching for a reason to end it."""

import asyncio
import subprocess
import time
from dataclasses import replace
from typing import Any

from acp import schema
from asgiref.sync import sync_to_async

from runs.acp.eventlog import EventWriter
from runs.acp.recorder import Recorder
from runs.acp.turn import Turn
from runs.agents.inbox import Inbox
from runs.agents.launch import LaunchPlan
from runs.agents.launch_record import capability_report
from runs.agents.session import Session
from runs.approvals.policy import RequestPolicy
from runs.approvals.requests import ApprovalRequests
from runs.attempts.agent_tools import AgentTools
from runs.attempts.briefing import Briefing
from runs.attempts.ending import ConversationResult
from runs.attempts.guards.loop_guard import LoopGuard
from runs.attempts.guards.quota_watch import QuotaWatch
from runs.attempts.guards.stop_signals import Fingerprint, stop_signals
from runs.attempts.next_prompt import NextPrompt
from runs.failures import AgentFailed, Failure
from runs.failures.classify import classify_stop
from runs.lifecycle.claims import END_REQUESTED, SHUTDOWN
from runs.sandbox.proxy import Connection
from runs.worktrees.base import JobWorktree
from works import ledger
from works.config.capabilities import CapabilityGap, Support
from works.decisions import undelivered_messages
from works.evidence.attachments import attachments_of
from works.evidence.checks import declared_checks
from works.handoff.render import render
from works.models import ArtifactRef, Attempt, Binding, Decision, Work
from works.planning.budgets import budget_wait, has_limits
from works.transitions import Wait
from works.vocabulary import FailureClass, Intent, Reason, Role
from works.workflows.report import Report

WATCH_INTERVAL_S = 0.2
METER_INTERVAL_S = 1
# The database is checked at least this often, even if no stop signal has changed.
DATABASE_CHECK_INTERVAL_S = 5
CANCEL_TIMEOUT_S = 3


class Conversation:
    next_prompt_class = NextPrompt

    def __init__(
        self,
        workspace: JobWorktree,
        attempt: Attempt,
        plan: LaunchPlan,
        connection: Connection,
        briefing: Briefing,
    ) -> None:
        self._workspace = workspace
        self._claim = workspace.claim
        self._attempt = attempt
        self._plan = plan
        self._connection = connection
        self._refusals: list[str] = []
        self._briefing = briefing
        self._is_ending = False
        self._late_report: dict[str, Any] | None = None
        self._active_s = self._metered_s = 0.0
        self._has_limits = has_limits(attempt.work)
        self._stored: dict[str, Any] = {}
        self._fingerprint: Fingerprint | None = None
        self._checked_at = float("-inf")
        self._recorder = Recorder(EventWriter(attempt.events_path), plan.masker, plan.harness.refine_tool_call)
        self._quota = QuotaWatch(plan, self._recorder)
        # What ended the latest turn, even if the Attempt succeeds with a report from before it.
        self._turn_failure: Failure | None = None
        inbox = plan.inbox or Inbox(workspace.folder, self._claim.job.id)
        self._tools = AgentTools(inbox, attempt, plan.masker, self._recorder.emit)
        if plan.inbox:
            self._tools.offer()
        self._guard = LoopGuard(workspace.worktree.last_change_at if attempt.writes else lambda: 0)
        # The loop warning to send in the next prompt, if it could not reach the running turn.
        self._warning = ""
        self._recorder.on_call = self._on_call
        policy = RequestPolicy(
            name=attempt.resolution["approval_policy"],
            tree=workspace.folder.tree,
            cwd=plan.command.cwd,
            writes=attempt.writes,
            readable=attempt.work.folder.readable_by(attempt.role),
            check_commands={check.command.strip() for check in declared_checks(attempt.work)},
        )
        self._requests = ApprovalRequests(self._claim, attempt, plan, policy, self._recorder)

    async def run(self, process: subprocess.Popen[bytes]) -> ConversationResult:
        async with Session(process, self._plan, self._recorder, self._requests.decide) as session:
            talking, watching = asyncio.create_task(self._talk(session)), asyncio.create_task(self._watch(session))
            tasks = [talking, watching, asyncio.create_task(self._guard_against_loops(session))]
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                ending = next(task for task in tasks if task.done()).result()
                if not talking.done():
                    ending = await self._cancel_turn(session, talking, ending)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
                self._note_refusals()
        self._quota.collect_windows(session)
        await sync_to_async(self._quota.store)(self._claim)
        await sync_to_async(self._store)()
        if ending.failure:
            failure = self._quota.with_reset_time(ending.failure, session)
            detail = "\n".join([failure.detail, *self._refusals[-3:]])
            return replace(ending, failure=replace(failure, detail=self._plan.masker.data(detail)))
        if self._turn_failure and self._turn_failure.cause == "quota":
            await sync_to_async(self._quota.cool_down)(self._turn_failure, session, self._claim)
        return ending

    def _on_call(self, event: dict[str, Any]) -> None:
        self._tools.other_tool_called()
        if self._workspace.project.stop_stuck_agents:
            self._guard.record(event)

    async def _guard_against_loops(self, session: Session) -> ConversationResult:
        while not isinstance(verdict := await self._guard.next_verdict(), Failure):
            warning = render("loop", loop=verdict)
            self._recorder.emit("notice", text=f"The agent is warned that it is going in circles: {verdict}.")
            if not (session.in_turn and await session.steer(warning)):
                self._warning = warning
                # A cancel would withdraw the request that a person is looking at.
                while self._requests.waiting:
                    await asyncio.sleep(WATCH_INTERVAL_S)
                if self._warning and session.in_turn:
                    self._requests.is_open = False
                    await session.cancel()
        return ConversationResult.failed(verdict)

    def _note_refusals(self) -> None:
        for refusal in self._connection.new_refusals():
            self._refusals.append(refusal)
            self._recorder.emit("notice", text=refusal)

    async def _cancel_turn(
        self, session: Session, talking: "asyncio.Task[ConversationResult]", ending: ConversationResult
    ) -> ConversationResult:
        """Refuse new tool calls, ask the agent to cancel, and wait briefly for its last words and its usage."""
        self._is_ending, self._requests.is_open = True, False
        if session.in_turn:
            await session.cancel()
            # A shutdown needs its few seconds for saving the files.
            timeout = 1 if self._claim.shutting_down.is_set() else CANCEL_TIMEOUT_S
            is_stuck = ending.failure is not None and ending.failure.cause == "stuck"
            # A stuck agent that ignores the cancel gets no time for more calls.
            next_call = [asyncio.create_task(self._guard.next_call())] if is_stuck else []
            await asyncio.wait([talking, *next_call], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            for task in next_call:
                task.cancel()
        return replace(ending, late_report=self._late_report)

    async def _watch(self, session: Session) -> ConversationResult:
        project = self._workspace.project
        silent = 0.0
        while True:
            before = time.monotonic()
            await asyncio.sleep(WATCH_INTERVAL_S)
            self._requests.verify()
            self._note_refusals()
            self._tools.answer_new_calls()
            if await self._may_be_asked_to_end() and (ending := await sync_to_async(self._requested_ending)()):
                return ending
            if self._quota.has_unsaved_windows:
                await sync_to_async(self._quota.store)(self._claim)
            if failure := self._quota.check_retry_wait(session):
                # The turn then fails as if the agent had sent this error, so a report that it already made counts.
                self._turn_failure = failure
                await session.cancel()
                await asyncio.sleep(CANCEL_TIMEOUT_S)
                return ConversationResult.failed(failure)
            # Don't count time spent waiting for a person, or time in which this process was suspended.
            step = 0.0 if self._requests.waiting else min(time.monotonic() - before, 5 * WATCH_INTERVAL_S)
            self._active_s += step
            silent = silent + step if session.in_turn and step and session.transport.heard_at < before else 0.0
            problem = self._recorder.log.problem
            if silent > project.attempt_silence_s:
                problem = f"The agent was silent for {project.attempt_silence_s} s, the Project's attempt_silence_s."
            if failure := Failure(FailureClass.INFRASTRUCTURE, problem) if problem else session.start_problem():
                return ConversationResult.failed(failure)
            if self._active_s > project.attempt_timeout_s:
                # No automatic resume: that would restart the timeout, which would then limit nothing.
                detail = f"The agent ran for {project.attempt_timeout_s} s, the Project's attempt_timeout_s."
                wait = Wait(Reason.FAILED, f"{detail} Its files are saved. Retry to give it as long again.")
                return ConversationResult.failed(Failure(FailureClass.INFRASTRUCTURE, detail), wait)

    async def _may_be_asked_to_end(self) -> bool:
        fingerprint, now = await stop_signals.of(self._claim.job.id), time.monotonic()
        is_due = now - self._checked_at > DATABASE_CHECK_INTERVAL_S or self._is_time_to_meter
        if fingerprint == self._fingerprint and not is_due and not self._claim.shutting_down.is_set():
            return False
        self._fingerprint, self._checked_at = fingerprint, now
        return True

    def _requested_ending(self) -> ConversationResult | None:
        attempt = self._attempt
        interruption = self._claim.interruption()
        if interruption == END_REQUESTED:
            if self._requests.park():
                return ConversationResult(Attempt.Status.PARKED)
        elif interruption and interruption != Intent.REWIND:
            return ConversationResult(
                Attempt.Status.INTERRUPTED if interruption == SHUTDOWN else Attempt.Status.CANCELLED
            )
        bound = Binding.objects.filter(work_id=attempt.work_id, **attempt.seat, revision=attempt.binding_revision)
        if (wanted := bound.values_list("work__amendments", "work__review_waived_at").first()) is None:
            return ConversationResult(Attempt.Status.REPLACED)
        is_waived = (attempt.role, attempt.head_before) == (Role.REVIEWER, wanted[1])
        if interruption == Intent.REWIND or wanted[0] != attempt.amendments or is_waived:
            return ConversationResult(Attempt.Status.CANCELLED)
        return self._over_budget()

    @property
    def _is_time_to_meter(self) -> bool:
        return self._has_limits and self._active_s - self._metered_s >= METER_INTERVAL_S

    def _over_budget(self) -> ConversationResult | None:
        # Loaded again, since a person may set or raise a limit at any time.
        work = Work.objects.select_related("project", "budget").get(pk=self._attempt.work_id)
        self._has_limits = has_limits(work)
        if not self._is_time_to_meter:
            return None
        self._metered_s = self._active_s
        self._store()
        wait = budget_wait(work, under_way=True)
        return ConversationResult(Attempt.Status.CANCELLED, wait=wait) if wait else None

    async def _talk(self, session: Session) -> ConversationResult:
        try:
            await self._open(session)
            return await self._take_turns(session)
        except CapabilityGap as gap:
            return ConversationResult.failed(Failure.of_gap(gap))
        except AgentFailed as error:
            return ConversationResult.failed(error.failure)

    async def _open(self, session: Session) -> None:
        agent = await session.initialize()
        await sync_to_async(self._record_handshake)(agent, session.capabilities)
        earlier = self._briefing.resumable
        if earlier and self._plan.harness.cost_survives_resume:
            self._recorder.cost_before = (earlier.usage or {}).get("session_cost") or 0.0
        resumed = await session.open(resume=earlier.native_session_id if earlier else "")
        if not resumed:
            self._recorder.cost_before = 0.0
        if earlier:
            how = "was resumed" if resumed else "could not be resumed, so a fresh one starts from the Handoff"
            self._recorder.emit("notice", text=f"The agent's earlier session {how}.")
        resolution = self._attempt.resolution
        answers = {
            "resumed": resumed,
            "model": session.model_in_use,
            "reported_model": session.model or None,
        }
        await sync_to_async(self._store)(
            native_session_id=session.id, resolution=resolution | self._plan.masker.data(answers)
        )

    def _record_handshake(self, agent: schema.Implementation | None, reported: dict[str, Support]) -> None:
        workspace, attempt = self._workspace, self._attempt
        report = capability_report(attempt.work, attempt.role, self._plan.profile, workspace.provider, reported)
        identity = (
            {"agent": {"name": agent.name, "version": agent.version}, "harness_version": agent.version} if agent else {}
        )
        self._store(
            resolution=attempt.resolution | self._plan.masker.data(identity) | {"capabilities": report.model_dump()}
        )
        report.require()

    async def _take_turns(self, session: Session) -> ConversationResult:
        attempt, requests = self._attempt, self._requests
        next_prompt = self.next_prompt_class(
            attempt.role, attempt.work.criteria, splits=attempt.splits, judges=not attempt.review
        )
        prompt = await sync_to_async(self._briefing.prompt)(resumed=self._attempt.resolution["resumed"])
        last_decision = self._briefing.last_decision
        attachments = await sync_to_async(self._attachments)(None)
        while True:
            await sync_to_async(self._begin_turn)(last_decision)
            requests.is_open, requests.denied, requests.expired = not self._is_ending, [], []
            report, failure = await self._take_turn(session, next_prompt, prompt, attachments)
            if self._is_ending:
                self._late_report = self._masked(report) if report else None
                return ConversationResult(Attempt.Status.CANCELLED)
            if failure:
                return ConversationResult.failed(failure)

            messages = await sync_to_async(self._new_messages)()
            if messages or requests.expired:
                # After either, repeating a call is no sign of a loop.
                self._guard.forget()
            warning, self._warning = self._warning, ""
            following = next_prompt.next_step(
                messages=messages, denied=requests.denied, expired=requests.expired, warning=warning
            )
            if isinstance(following, Wait):
                wait = replace(following, detail=self._plan.masker.data(following.detail))
                return ConversationResult(Attempt.Status.FINISHED, wait=wait)
            if isinstance(following, Report):
                await sync_to_async(self._store)(report=self._masked(following))
                return ConversationResult(Attempt.Status.FINISHED)
            attachments = await sync_to_async(self._attachments)(messages) if messages else []
            prompt = self._plan.masker.known_only().data(following) + "".join(
                f"\nAttached: {each.path}" for each in attachments
            )
            last_decision = messages[-1].number if messages else last_decision
            self._recorder.emit("prompt", text=prompt, messages=[message.text[:200] for message in messages])

    async def _take_turn(
        self, session: Session, next_prompt: NextPrompt, prompt: str, attachments: list[ArtifactRef]
    ) -> tuple[Report | None, Failure | None]:
        """Returns the turn's report or its failure, or neither."""
        self._tools.report, self._turn_failure, turn, failure = None, None, Turn(), None
        try:
            turn = await session.prompt(prompt, attachments)
        except AgentFailed as error:
            # Some agents answer a cancel with an error.
            was_cancelled = self._warning and error.failure.failure_class == FailureClass.INFRASTRUCTURE
            failure = None if was_cancelled else error.failure
        finally:
            self._requests.is_open = False
        self._requests.verify()
        self._tools.answer_new_calls()
        failure = self._turn_failure or failure
        if next_prompt.read_report(turn) is None:
            failure = failure or classify_stop(turn.stop_reason, turn.last_words) or self._plan.harness.failure_in(turn)
            failure = failure or await self._quota.logged_failure(session)
        if failure is None:
            return next_prompt.read_report(turn, self._tools.report), None
        self._turn_failure = failure
        report = next_prompt.read_report(Turn(), self._tools.complete_report)
        return report, None if report else failure

    def _masked(self, report: Report) -> dict[str, Any]:
        return dict(self._plan.masker.data(report.model_dump(mode="json")))

    def _attachments(self, messages: list[Decision] | None) -> list[ArtifactRef]:
        return list(attachments_of(self._attempt.work, messages))

    def _new_messages(self) -> list[Decision]:
        self._attempt.work.refresh_from_db(fields=["delivered"])
        return list(undelivered_messages(self._attempt.work))

    def _begin_turn(self, last_decision: int) -> None:
        with self._claim.on_work() as work:
            ledger.change(work, "delivered", self._claim.actor, delivered=last_decision)
            Attempt.objects.filter(pk=self._attempt.pk).update(last_decision=last_decision)

    def _store(self, **fields: Any) -> None:
        """Save usage and `fields` now, so that recovery finds them if this worker dies before the Attempt ends."""
        spent = {"usage": self._recorder.usage.as_record(), "active_s": round(self._active_s, 1)}
        if not fields and spent == self._stored:
            return
        with self._claim.transaction():
            Attempt.objects.filter(pk=self._attempt.pk).update(**spent, **fields)
        self._stored = spent
        for name, value in fields.items():
            setattr(self._attempt, name, value)
