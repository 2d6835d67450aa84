"""One file's patch, a page at a time, with secrets masked."""

import codecs
from functools import partial

from works.config.secrets import masker_for
from works.credentials import RecognisingMasker
from works.git.changes import Change, patch_between
from works.models import Work


def patch_page(work: Work, old: str, new: str, change: Change, *, offset: int, size: int) -> tuple[str, int | None]:
    """A page's text and the next offset. Pages end at a line break if possible, never inside a character or secret."""
    masker, read = masker_for(work), partial(patch_between, work.project.repository, old, new, only=change)
    longest = len(masker.secrets[0].encode()) if masker.secrets else 0
    if offset and longest:
        # A client can send any offset, so back up if it points into a secret.
        before = read(offset=max(0, offset - longest), size=min(offset, longest)).decode(errors="surrogateescape")
        offset -= len(before[masker.safe_length(before) :].encode(errors="surrogateescape"))
    window = read(offset=offset, size=(size := max(size, 2 * longest)))
    is_last = len(window) < size
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(window, is_last)
    if not is_last:
        text = text[: masker.safe_length(text[: text.rfind("\n") + 1])] or text[: masker.safe_length(text)]
    page = text.encode(errors="surrogateescape")
    # A commit is scanned for secrets only before its checks, so the diff may hold some that are not yet known.
    shown = RecognisingMasker(masker.secrets).text(page.decode(errors="replace"))
    return shown, None if is_last else offset + len(page)
