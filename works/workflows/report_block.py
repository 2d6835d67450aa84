"""Finds the report's block in what an agent said, in the forms that models write it."""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from works.vocabulary import Outcome

# Up to this much text after a block counts as a closing remark, so the block still ends the message.
SIGN_OFF_CHARACTERS = 200
# Repairing JSON is slow, and no report is this long.
MAX_MALFORMED_CHARACTERS = 100_000
# Only the last openings are tried, since each can take a pass over the text.
MAX_CANDIDATES = 50

_FENCE = r"(?:`{3,}+|~{3,}+)"
_TAG = r"agent-?box(?:[-_ ]report)?"
_LANGUAGE = r"(?:json[5c]?|javascript|js)"
_OPENING = re.compile(
    rf"(?P<tag>(?<![`~]){_FENCE}[ \t]*+(?:{_LANGUAGE}\W{{1,3}}(?:title=\W?)?)?{_TAG}\W?(?:[ \t]*+{_LANGUAGE})?"
    rf"(?=\s*+\{{|[ \t]*+\r?$)|<{_TAG}>)\s*+"
    rf"|(?:(?<![`~]){_FENCE}[ \t]*+{_LANGUAGE}?\s*+(?:{_TAG}\s*+)?|^)(?=\{{)",
    re.IGNORECASE | re.MULTILINE,
)
_CLOSING = re.compile(rf"\s*+(?:{_FENCE}(?![\w`~])|</{_TAG}>)", re.IGNORECASE)
_LAST_BRACE = re.compile(rf"\}}(?=[,;]?(?:[ \t]*+(?://|#)[^\n]*)?\s*+(?:{_FENCE}|</|\Z))")
_FENCE_LINE = re.compile(rf"^[ \t]*+({_FENCE})(.*)$", re.MULTILINE)
_STRING = re.compile(r'\\.|"(?:\\.|[^"\\])*+"', re.DOTALL)
_OUTCOME = re.compile(rf"outcome\W{{1,6}}({'|'.join(Outcome.values).replace('_', '.')})\b", re.IGNORECASE)
_ANNOUNCES_AN_EXAMPLE = re.compile(
    r"(\b(example|e\.g|for instance|such as|template|would|will look|(looks?|something) like|(when|once|after) I)\b"
    r".{0,80}:|\blike)\W*\Z",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ReportBlock:
    # Its place in the text, with its fences.
    start: int
    end: int
    content: str
    is_tagged: bool
    is_whole: bool


def report_blocks(text: str) -> list[ReportBlock]:
    """The blocks that are meant as a report: those tagged `agentbox`, and JSON with an outcome that ends the text."""
    return [block for block in _candidates(text) if not _is_quoted(text, block)]


def without_report(text: str) -> str:
    for block in reversed(report_blocks(text)):
        text = "\n\n".join(filter(None, (text[: block.start].rstrip(), text[block.end :].strip("\r\n"))))
    return text


def _candidates(text: str) -> Iterator[ReportBlock]:
    position = 0
    for opening in deque(_OPENING.finditer(text), maxlen=MAX_CANDIDATES):
        if opening.start() < position:
            continue
        end, is_whole = _end_of_object(text, opening.end())
        content, closing = text[opening.end() : end], _CLOSING.search(text, end, end + SIGN_OFF_CHARACTERS)
        if (
            closing
            and opening[0]
            and (not is_whole or re.fullmatch(r"[,;]?\s*+((//|#).*)?", text[end : closing.start()]))
        ):
            end = closing.end()
        after = text[end : end + SIGN_OFF_CHARACTERS + 1]
        is_last = len(after) <= SIGN_OFF_CHARACTERS and "?" not in after
        if opening["tag"] or (is_last and _OUTCOME.search(content) and "summary" in content.lower()):
            yield ReportBlock(opening.start(), end, content, bool(opening["tag"]), is_whole)
        position = end if is_whole or opening["tag"] else position


def _end_of_object(text: str, start: int) -> tuple[int, bool]:
    """Return where the JSON ends, and whether it is whole. Its strings may quote fences, so those alone don't tell."""
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder(strict=False).raw_decode(text, start)[1], True
    following = next((each.start() for each in _FENCE_LINE.finditer(text, start) if _OPENING.match(each[0])), len(text))
    for brace in _LAST_BRACE.finditer(text, start, min(following, start + MAX_MALFORMED_CHARACTERS)):
        content = text[start : brace.end()]
        structure = _STRING.sub("", content)
        # A stray quote hides which brackets are in strings. Then all must pair up, and a fence must follow.
        if _pairs_up(content) and _CLOSING.match(text, brace.end()) if '"' in structure else _pairs_up(structure):
            return brace.end(), True
    closing = _FENCE_LINE.search(text, start)
    return closing.start() if closing else len(text), False


def _pairs_up(text: str) -> bool:
    return text.count("{") == text.count("}") and text.count("[") == text.count("]")


def _is_quoted(text: str, block: ReportBlock) -> bool:
    before, after = text[: block.start], text[block.end :].strip()
    line = before.rpartition("\n")[2]
    if line.lstrip().startswith(">"):
        return True
    if (after or not block.is_tagged) and _ANNOUNCES_AN_EXAMPLE.search(before.rstrip()[-200:].rpartition("\n")[2]):
        return True
    open_fence = ""
    for fence, rest in _FENCE_LINE.findall(before):
        if not open_fence and fence[0] not in rest:
            open_fence = fence
        elif fence.startswith(open_fence) and not rest.strip():
            open_fence = ""
    # A fence that is never closed quotes nothing: the model forgot to close it.
    return bool(open_fence) and (open_fence in after or not block.is_tagged)
