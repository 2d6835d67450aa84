"""Reads a task that is written in Markdown: its checklist gives the criteria, and the rest is the objective."""

import re
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_CHECKBOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[[ xX]\](?:\s+|$)")


@dataclass(frozen=True)
class MarkdownTask:
    objective: str
    criteria: list[str]


def parse_task(text: str) -> MarkdownTask:
    """Split `text` into objective and criteria. HTML comments are dropped, as the rendered task hides them."""
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", text.replace("\N{NO-BREAK SPACE}", " "))]
    found: dict[str, Any] = {}
    tree = SyntaxTreeNode(MarkdownIt().parse("\n".join(lines), found))
    for label, definition in found.get("references", {}).items():
        # An unused link definition is another way to write a comment.
        if text.upper().count(f"[{label}]") == 1:
            start, end = definition["map"]
            lines[start:end] = [""] * (end - start)
    for node in tree.walk():
        if node.type in ("html_block", "inline") and node.map:
            _drop_comments(node, lines, *node.map)
    criteria: dict[int, list[str]] = {}
    # Maps each line to the first line of its criterion. Nested items come later, so they override their parents.
    owner: dict[int, int] = {}
    for item in (node for node in tree.walk() if node.type == "list_item"):
        if item.map and _CHECKBOX.match(lines[item.map[0]]):
            owner |= dict.fromkeys(range(*item.map), item.map[0])
    for number, first in sorted(owner.items()):
        line = _CHECKBOX.sub("", lines[number], count=1) if number == first else lines[number]
        criteria.setdefault(first, []).append(line.rstrip())
    taken = {*owner, *_emptied_headings(tree, lines, set(owner))}
    rest = "\n".join(line for number, line in enumerate(lines) if number not in taken).strip()
    return MarkdownTask(
        objective=re.sub(r"\A#{1,6} +", "", rest),
        criteria=[joined for parts in criteria.values() if (joined := _joined(*parts))],
    )


def _joined(first: str, *rest: str) -> str:
    return "\n".join([first, dedent("\n".join(rest))]).strip()


def _drop_comments(node: SyntaxTreeNode, lines: list[str], start: int, end: int) -> None:
    """Remove HTML comments from `lines[start:end]`, except in code spans, keeping the line count."""
    comment = r"<!--.*?(?:-->|\Z)" if node.type == "html_block" else r"(`+).*?\1|<!--.*?-->"

    def shown(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith("`") else "\n" * found[0].count("\n")

    lines[start:end] = re.sub(comment, shown, "\n".join(lines[start:end]), flags=re.DOTALL).split("\n")


def _emptied_headings(tree: SyntaxTreeNode, lines: list[str], taken: set[int]) -> list[int]:
    """The line numbers of sections, such as "Acceptance criteria", that hold only criteria. The title is kept."""
    headings = [node.map for node in tree.children if node.type == "heading" and node.map]
    ends = [start for start, _ in headings[1:]] + [len(lines)]
    return [
        number
        for (start, below), end in zip(headings, ends, strict=False)
        if any(map(str.strip, lines[:start]))
        and (filled := {number for number in range(below, end) if lines[number].strip()})
        and filled <= taken
        for number in range(start, end)
    ]
