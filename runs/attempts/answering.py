"""The conversation of an Attempt that only answers a question, whatever happens to the Work meanwhile."""

from collections.abc import Sequence
from contextlib import suppress

from runs.acp.turn import Turn
from runs.attempts.conversation import Conversation
from runs.attempts.ending import ConversationResult
from runs.attempts.next_prompt import NextPrompt
from works.models import Attempt, Decision
from works.transitions import Wait
from works.vocabulary import Outcome, Role
from works.workflows.report import InvalidReport, Report, parse_report


class NextAnswerPrompt(NextPrompt):
    """An answer does not change the Work's phase, so any outcome is accepted, and so is text without a report."""

    def read_report(self, turn: Turn, by_tool: Report | None = None) -> Report | None:
        super().read_report(turn, by_tool)
        for role in Role.values if self._report is None else ():
            with suppress(InvalidReport):
                self._report = parse_report(turn.text, role=role, criteria_count=0, body=self._message)
                self._report.outcome = Outcome.EXPLORED
        return self._report

    def next_step(
        self, *, messages: Sequence[Decision], denied: Sequence[str], expired: Sequence[str], warning: str = ""
    ) -> Report | Wait | str:
        if self._report is None and self._message and not warning and (self._nudges or not denied):
            return Report(outcome=Outcome.EXPLORED, summary=self._message)
        return super().next_step(messages=messages, denied=denied, expired=expired, warning=warning)


class Answering(Conversation):
    next_prompt_class = NextAnswerPrompt

    def _requested_ending(self) -> ConversationResult | None:
        return ConversationResult(Attempt.Status.CANCELLED) if self._claim.interruption() else None

    def _new_messages(self) -> list[Decision]:
        return []

    def _begin_turn(self, last_decision: int) -> None:
        self._store(last_decision=last_decision)
