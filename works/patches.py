"""One file's patch, a page at a time, with secrets masked."""

import codecs

from works.git.changes import Change, patch_between
from works.models import Work
from works.secrets import masker_for


def patch_page(work: Work, old: str, new: str, change: Change, *, offset: int, size: int) -> tuple[str, int | None]:
    """The text, and the next page's offset. A page ends with a line if it can, never inside a character or a secret."""
    window = patch_between(work.project.repository, old, new, only=change, offset=offset, size=size)
    masker, is_last = masker_for(work), len(window) < size
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(window, is_last)
    if not is_last:
        text = text[: text.rfind("\n") + 1] or text
        text = text[: masker.safe_length(text)]
    page = text.encode(errors="surrogateescape")
    return masker.text(page.decode(errors="replace")), None if is_last else offset + len(page)
