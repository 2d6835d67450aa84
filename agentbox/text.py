"""Makes text from users, agents and commands safe to display and to search for."""

import re

from works.system.terminal import without_escapes

# Control characters, and marks that change the direction of text or take no room.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
# Emoji and several scripts are spelled with these.
_JOINERS = "\u200c\u200d"


def _spelled(match: re.Match[str]) -> str:
    return f"<U+{ord(match[0]):04X}>"


def unmistakable(text: str) -> str:
    """Spell out the characters that could make a command look like another."""
    return _INVISIBLE.sub(_spelled, text)


def legible(text: str) -> str:
    """Like `unmistakable`, for prose and logs: drop terminal codes, normalise line ends and keep joiners."""
    plain = re.sub(r"\r\n?", "\n", without_escapes(text))
    return _INVISIBLE.sub(lambda match: match[0] if match[0] in _JOINERS else _spelled(match), plain)


def search_text(typed: str) -> str:
    """What a person typed into a search field, without null characters and cut to a safe length."""
    return typed.replace("\0", "").strip()[:500]
