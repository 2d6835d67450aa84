"""Answers an agent's calls of `note` and `report`, which reach the worker through the Attempt's inbox."""

from collections.abc import Callable

from runs import limits
from runs.acp.eventlog import EventWriter, all_events
from runs.agents.inbox import Call, Inbox
from works.credentials import RecognisingMasker
from works.masking import Masker
from works.models import Attempt
from works.vocabulary import Role
from works.workflows.report import InvalidReport, Report, validate_report
from works.workflows.tools import NOTE_TOOL, report_tool


class _Refused(Exception):
    pass


class AgentTools:
    def __init__(self, inbox: Inbox, attempt: Attempt, masker: Masker, emit: Callable[..., None]) -> None:
        self._inbox = inbox
        self._role, self._splits = attempt.role, attempt.splits
        self._criteria_count = len(attempt.work.criteria)
        self._takes_notes = not attempt.question
        self._masker = masker
        self._emit = emit
        self._notes: set[str] = set()
        # The last report that was accepted in this turn, and whether the agent has called no other tool since.
        self.report: Report | None = None
        self._report_is_last = False

    @property
    def complete_report(self) -> Report | None:
        """The report, if it was the last call and needs no final message. It then counts even if the turn fails."""
        needs_message = self.report and not self.report.body and self._role != Role.EXECUTOR
        return self.report if self._report_is_last and not needs_message else None

    def other_tool_called(self) -> None:
        self._report_is_last = False

    def offer(self) -> None:
        self._inbox.offer([*([NOTE_TOOL] if self._takes_notes else []), report_tool(self._role, splits=self._splits)])

    def answer_new_calls(self) -> None:
        for call in self._inbox.new_calls():
            try:
                self._inbox.answer(call, self._perform(call), is_error=False)
            except _Refused as refusal:
                self._inbox.answer(call, str(refusal), is_error=True)

    def _perform(self, call: Call) -> str:
        if call.tool == "note" and self._takes_notes:
            return self._note(call.arguments.get("text") if isinstance(call.arguments, dict) else None)
        if call.tool == "report":
            return self._report(call.arguments)
        raise _Refused("There is no such tool.")

    def _note(self, given: object) -> str:
        text = self._masker.data(given).strip() if isinstance(given, str) else ""
        if not text:
            raise _Refused("Not noted: give the note as `text`.")
        if text in self._notes:
            return "Noted already."
        if len(self._notes) == limits.NOTES:
            raise _Refused(f"Not noted: you have made all your {limits.NOTES} notes. Put the rest in your report.")
        self._notes.add(text)
        if len(text) > limits.NOTE_CHARACTERS:
            self._emit("note", text=f"{text[: limits.NOTE_CHARACTERS - 1]}…")
            return f"Noted, but only the first {limits.NOTE_CHARACTERS} characters."
        self._emit("note", text=text)
        return "Noted."

    def _report(self, fields: object) -> str:
        # If this corrected report is invalid, the earlier report must not count either.
        self.report = None
        try:
            self.report = validate_report(
                fields, role=self._role, criteria_count=self._criteria_count, splits=self._splits
            )
        except InvalidReport as error:
            raise _Refused(f"Not accepted: {error}. Correct that, and call `report` again.") from error
        self._report_is_last = True
        self._emit("notice", text=f"The agent reported: {self.report.outcome.label}.")
        return "Accepted. End your turn now. No fenced block is needed."


def collect_last_notes(inbox: Inbox, attempt: Attempt, masker: Masker) -> None:
    """Log the notes that no worker has processed, and remove the inbox. Call once the agent has ended."""
    written: list[str] = []

    def keep(kind: str, text: str) -> None:
        if kind == "note":
            written.append(text)

    AgentTools(inbox, attempt, RecognisingMasker(masker.secrets), keep).answer_new_calls()
    if written:
        logged = sum(event["type"] == "note" for event in all_events(attempt.events_path))
        log = EventWriter(attempt.events_path)
        for text in written[logged:]:
            log.append("note", text=text)
    inbox.remove()
