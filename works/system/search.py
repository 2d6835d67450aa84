"""Case-insensitive search for all of Unicode. SQLite ignores case only in ASCII, and PostgreSQL by its locale."""

import re
import unicodedata
from collections import defaultdict
from functools import cache, reduce
from itertools import groupby
from operator import or_

from django.db.models import Q

# No later character has a case.
_LAST_CASED = 0x1EFFF


def _folded(text: str) -> str:
    """The same for all cases of `text`, also with Turkish dotted and dotless i."""
    return text.casefold().upper().casefold().replace("i\N{COMBINING DOT ABOVE}", "i")


@cache
def _cases() -> dict[str, str]:
    """The letters that have each folded form, as "ss" has both sharp s."""
    letters: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(_LAST_CASED)):
        if letter.lower() != letter or letter.upper() != letter:
            letters[_folded(letter)] += letter
    return dict(letters)


def _parts(text: str) -> list[str]:
    """Split `text` into its characters, but keep together those that one letter can stand for."""
    several = sorted((folded for folded in _cases() if len(folded) > 1), key=len, reverse=True)
    return re.findall("|".join([*several, "."]), text, re.IGNORECASE | re.DOTALL)


def _pattern(part: str) -> str:
    folded = _folded(part)
    spelt_out = "".join(f"[{_cases()[each]}]" if each in _cases() else re.escape(each) for each in folded)
    return f"(?:{spelt_out}|[{_cases()[folded]}])" if len(folded) > 1 and folded in _cases() else spelt_out


def _like_finds(part: str) -> bool:
    return _cases().get(_folded(part), "").isascii()


def _contains_form(field: str, text: str) -> Q:
    parts = _parts(text)
    pattern = "".join(map(_pattern, parts))
    # LIKE is much faster, so it first narrows the rows by the longest run that it matches correctly.
    trusted = ("".join(run) for is_trusted, run in groupby(parts, _like_finds) if is_trusted)
    return Q((f"{field}__icontains", max(trusted, key=len, default="")), (f"{field}__regex", pattern))


def contains(field: str, text: str) -> Q:
    """A filter for the records whose `field` contains `text`, with its accents composed or not."""
    forms = {text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}
    return reduce(or_, (_contains_form(field, form) for form in sorted(forms)))
