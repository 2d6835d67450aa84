"""Proposes the message of a Work's merge from what its Executors said that they built."""

import re
import textwrap
from collections.abc import Sequence

from works.config.secrets import masker_for
from works.models import Work
from works.vocabulary import Outcome

MAX_SUBJECT = 72
MAX_SUMMARIES = 10
MAX_SUMMARY_CHARACTERS = 1500
# A summary with fewer words, such as "Done." or "Fixed it.", says less than the Work's title.
MIN_WORDS = 4


def proposed_merge_message(work: Work) -> str:
    if tasks := [task for task in work.current_tasks() if task.merged_sha]:
        # In a split, the tasks hold the change. The parent's own Executors only made repairs.
        return "\n".join([work.title, "", *(f"- {task.title}" for task in tasks)])
    built = (
        work.attempts.steps().filter(outcome=Outcome.IMPLEMENTED).only("work", "report", "head_before", "head_after")
    )
    summaries = [(each.report or {}).get("summary", "") for each in built if each.head_after != each.head_before]
    return masker_for(work).text(message_from(work.title, summaries) or work.default_merge_message)


def message_from(title: str, summaries: Sequence[str]) -> str:
    """The first summary describes the change, and later ones its repairs. Empty if none says anything."""
    lines = (" ".join(summary.split())[:MAX_SUMMARY_CHARACTERS] for summary in summaries)
    useful = [line for line in dict.fromkeys(lines) if len(line.split()) >= MIN_WORDS][:MAX_SUMMARIES]
    if not useful:
        return ""
    sentence, *rest = re.split(r"(?<=\w{2}[.!])\s+(?=[A-Z])", useful[0], maxsplit=1)
    # The summary of a repair must not become the subject.
    is_subject = len(sentence) <= MAX_SUBJECT and len(summaries[0].split()) >= MIN_WORDS
    subject, paragraphs = (sentence.removesuffix("."), [*rest, *useful[1:]]) if is_subject else (title, useful)
    wrapped = (textwrap.fill(each, MAX_SUBJECT, break_long_words=False, break_on_hyphens=False) for each in paragraphs)
    return "\n\n".join([subject, *wrapped])
