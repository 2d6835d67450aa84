"""Decides after each turn whether the agent is done, gets another prompt, or needs a person."""

from collections.abc import Sequence

from runs.acp.turn import Turn
from works.handoff import render
from works.models import Decision
from works.transitions import Wait
from works.vocabulary import Outcome, Reason
from works.workflows.report import InvalidReport, Report, parse_report, unjudged_criteria
from works.workflows.report_block import SIGN_OFF_CHARACTERS, report_blocks, without_report

# How often an agent is prompted again after a request expired, or after it ended its turn at a denial.
MAX_NUDGES = 3


def final_message(turn: Turn, *, reported_by_tool: bool = False) -> str:
    """What the agent said after its last tool call. If that only signs off, the plan or review came before the call."""
    last, earlier = without_report(turn.last_words).strip(), without_report(turn.earlier_words).strip()
    is_document = len(earlier) > 2 * SIGN_OFF_CHARACTERS and earlier.count("\n") > 1
    had_reported = reported_by_tool or bool(report_blocks(turn.earlier_words))
    signs_off = len(last) < min(len(earlier), SIGN_OFF_CHARACTERS) and (is_document or had_reported)
    return f"{earlier}\n\n{last}".strip() if signs_off or not last else last


def _fill_in_from_earlier(report: Report, earlier: Report) -> None:
    verdicts = {verdict.index: verdict for verdict in (*earlier.criteria, *report.criteria)}
    report.criteria = [verdicts[index] for index in sorted(verdicts)]
    for name in ("findings", "decisions", "open_questions", "next_actions", "tasks"):
        setattr(report, name, getattr(report, name) or getattr(earlier, name))


class NextPrompt:
    def __init__(self, role: str, criteria: Sequence[str], *, splits: bool = False, judges: bool = True) -> None:
        """`judges` is false for a further review, which owes no verdict on the criteria."""
        self._role, self._splits, self._judges = role, splits, judges
        self._report_format = render.render_report_format(role, splits=splits, judges=judges)
        self._criteria = criteria
        self._nudges = 0
        self._was_repaired = self._was_asked_for_verdicts = False
        # After a prompt that asks only for the report or for verdicts, the plan or review is in the turn before.
        self._earlier_message = ""
        # A report after which the agent was sent nothing that changes its task. It counts unless a new one comes.
        self._earlier_report: Report | None = None
        self._text = self._message = self._problem = ""
        self._report: Report | None = None

    def read_report(self, turn: Turn, by_tool: Report | None = None) -> Report | None:
        """Read the turn's report. If it has both a fenced block and a call of the `report` tool, the later counts."""
        self._text = turn.text
        message = final_message(turn, reported_by_tool=bool(by_tool))
        self._message = (by_tool and by_tool.body) or f"{self._earlier_message}\n\n{message}".strip()
        # JSON without the tag counts only in the final message.
        is_tagged = any(block.is_tagged for block in report_blocks(turn.text))
        text = turn.text if is_tagged and not by_tool else turn.last_words
        try:
            self._report = parse_report(
                text, role=self._role, criteria_count=len(self._criteria), body=self._message, splits=self._splits
            )
        except InvalidReport as error:
            self._report, self._problem = None, str(error)
        if by_tool and self._report is None:
            self._report = by_tool.model_copy(update={"body": self._message})
        elif by_tool and self._report and self._report.outcome == by_tool.outcome:
            _fill_in_from_earlier(self._report, by_tool)
        return self._report

    def next_step(
        self, *, messages: Sequence[Decision], denied: Sequence[str], expired: Sequence[str], warning: str = ""
    ) -> Report | Wait | str:
        """Return the final report, a wait, or the next prompt. `denied` and `expired` hold the requests' titles."""
        cut_short = expired or (denied and self._report is None)
        if messages or (warning and self._report is None) or (cut_short and self._nudges < MAX_NUDGES):
            only_notes = not expired and all("approval" in message.data for message in messages)
            self._earlier_report = self._report if only_notes else None
            self._nudges = 0 if messages else self._nudges + 1
            self._earlier_message = ""
            return render.render("follow_up", messages=messages, denied=denied, lapsed=expired, warning=warning)
        if expired:
            detail = f"The agent stopped waiting for an answer to: {expired[-1]}\nRetry when you can answer it in time."
            return Wait(Reason.QUESTION, detail)
        if self._report:
            return self._with_verdicts(self._report)
        if self._was_asked_for_verdicts and self._earlier_report and not report_blocks(self._text):
            return self._earlier_report
        if not self._was_repaired:
            self._was_repaired, self._earlier_message = True, self._message
            return render.render("repair", problem=self._problem, report_format=self._report_format)
        said = self._text.strip()[-500:]
        last_words = f"Its last words: {said}" if said else "It said nothing."
        detail = f"The {self._role} ended twice without a valid report: {self._problem}. {last_words}"
        return self._earlier_report or Wait(Reason.NO_REPORT, f"{detail}\nRetry, or replace it.")

    def _with_verdicts(self, report: Report) -> Report | str:
        """Ask once for the verdicts that an approval lacks. The answer need not repeat the rest of the review."""
        unjudged = unjudged_criteria(report, len(self._criteria)) if self._judges else []
        if self._was_asked_for_verdicts and (earlier := self._earlier_report):
            _fill_in_from_earlier(report, earlier)
        if self._was_asked_for_verdicts or report.outcome != Outcome.APPROVED or not unjudged:
            return report
        self._was_asked_for_verdicts, self._earlier_report, self._earlier_message = True, report, report.body
        criteria = {index: self._criteria[index] for index in unjudged}
        return render.render("verdicts", criteria=criteria, report_format=self._report_format)
