"""Writes spending as CSV that a spreadsheet opens safely. An unknown figure is an empty cell."""

import csv
import io
import unicodedata

from agentbox.insights.spending import Group
from agentbox.status.usage import Spend
from agentbox.text import unmistakable

_MEASURES = ("attempts", "cost_usd", "other_costs", "tokens", "agent_minutes")
_UNKNOWN = ("attempts_without_cost", "attempts_without_tokens")


def as_csv(by: str, groups: list[Group]) -> bytes:
    has_ids = by in ("project", "work")
    label = {"project": ["project", "name"], "work": ["work", "title"]}.get(by, [by])
    lines = io.StringIO()
    # Quotes keep a text whole in a spreadsheet that splits at semicolons.
    writer = csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*label, *_MEASURES, *_UNKNOWN, *(f"never_merged_{name}" for name in _MEASURES)])
    for group in groups:
        texts = [group.key, group.name] if has_ids else [group.key]
        unknown = [getattr(group, name) for name in _UNKNOWN]
        writer.writerow([*map(_as_text, texts), *_figures(group), *unknown, *_figures(group.never_merged)])
    # Without a byte order mark, Excel does not read the file as UTF-8.
    return lines.getvalue().encode("utf-8-sig")


def _figures(spend: Spend) -> list[object]:
    others = " + ".join(f"{amount} {name}".strip() for name, amount in sorted(spend.costs.items()) if name != "USD")
    cost, tokens = (spend.cost_usd, spend.tokens) if spend.attempts else (0, 0)
    return [spend.attempts, cost, _as_text(others), tokens, spend.agent_minutes]


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    shown = unmistakable(text)
    return f"'{shown}" if unicodedata.normalize("NFKC", shown).lstrip().startswith(("=", "+", "-", "@")) else shown
