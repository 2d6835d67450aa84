"""Colours code, and marks the words in which two lines differ."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Token, is_token_subtype
from pygments.util import ClassNotFound

from agentbox.text import unmistakable

# A line as pieces of text, each with its class.
Line = list[tuple[str, str]]
Span = tuple[int, int]

# Lexers and the comparison of words take more than linear time.
LONGEST_LINE = 500
LOOKAHEAD = 5
# Changed words are not marked in lines that are less similar than this, where the marks would be noise.
MIN_SIMILARITY = 0.4

_CLASSES = (
    (Token.Comment, "c"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.String, "s"),
    (Token.Number, "d"),
    *((kind, "n") for kind in (Token.Name.Function, Token.Name.Class, Token.Name.Tag, Token.Name.Builtin)),
    (Token.Generic.Heading, "n"),
    (Token.Generic.Subheading, "n"),
    (Token.Generic.Inserted, "good"),
    (Token.Generic.Deleted, "error"),
)
_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)


@lru_cache(maxsize=256)
def lexer_for_file(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


@lru_cache(maxsize=256)
def lexer_named(name: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(name)()
    except ClassNotFound:
        return None


def colour(lines: list[str], lexer: Lexer | None) -> list[Line]:
    plain = [[(line, "")] for line in lines]
    if lexer is None or any(len(line) > LONGEST_LINE for line in lines):
        return plain
    coloured: list[Line] = [[]]
    for _, kind, text in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        name = next((name for family, name in _CLASSES if is_token_subtype(kind, family)), "")
        first, *others = text.split("\n")
        coloured[-1].append((first, name))
        coloured += [[(other, name)] for other in others]
    # A reviewer must see the file's own text, whatever a lexer makes of it.
    is_faithful = ["".join(text for text, _ in line) for line in coloured[:-1]] == lines
    return coloured[:-1] if is_faithful else plain


def changed_words(removed: list[str], added: list[str]) -> Iterator[tuple[int, list[Span], int, list[Span]]]:
    """Pairs each removed line with the added line that it most likely became. Yields both indexes and spans."""
    free = 0
    for index, old in enumerate(removed):
        near = [(at, added[at]) for at in range(free, min(free + LOOKAHEAD, len(added)))]
        pairs = [(_Comparison(old, new), at) for at, new in near if max(len(old), len(new)) <= LONGEST_LINE]
        best, at = max(pairs, key=lambda pair: pair[0].similarity, default=(None, 0))
        if best and best.similarity >= MIN_SIMILARITY:
            yield index, best.removed, at, best.added
            free = at + 1


class _Comparison:
    def __init__(self, old: str, new: str) -> None:
        before, after = _WORDS.findall(old), _WORDS.findall(new)
        left, right = ([0, *accumulate(map(len, words))] for words in (before, after))
        steps = SequenceMatcher(None, before, after).get_opcodes()
        self.removed = [(left[start], left[end]) for how, start, end, _, _ in steps if how != "equal"]
        self.added = [(right[start], right[end]) for how, _, _, start, end in steps if how != "equal"]
        kept = "".join(word for how, start, end, _, _ in steps if how == "equal" for word in before[start:end])
        self.similarity = 2 * len("".join(kept.split())) / (len("".join((old + new).split())) or 1)


def as_html(line: Line, marks: list[Span] | None = None) -> SafeString:
    html, at = [], 0
    for text, name in line:
        cuts = {at, at + len(text), *(edge for span in marks or [] for edge in span if at < edge < at + len(text))}
        for start, end in pairwise(sorted(cuts)):
            piece = str(escape(unmistakable(text[start - at : end - at])))
            piece = f'<span class="{name}">{piece}</span>' if name else piece
            html.append(f"<mark>{piece}</mark>" if any(a <= start < b for a, b in marks or []) else piece)
        at += len(text)
    return mark_safe("".join(html))


def code(text: str, language: str) -> SafeString:
    return mark_safe("\n".join(map(as_html, colour(text.removesuffix("\n").split("\n"), lexer_named(language)))))
