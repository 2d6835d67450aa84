"""Lists and reads the file contents that a range of commits brings into a repository."""

import io
from collections.abc import Iterator, Mapping, Sequence

from works.git.command import GitError, fields, readable
from works.git.repository import Repository

_BATCH_BYTES = 32 << 20
_NO_CONTENT = (b"000000", b"160000")


def written_by(repository: Repository, head: str, *, excluding: Sequence[str]) -> set[tuple[str, str]]:
    """The path and blob of each file version in the commits that are reachable from `head` but not from `excluding`."""
    commits = repository.run("rev-list", head, "--not", *excluding, "--")
    # Of a merge, -c lists only the files that are in neither parent.
    options = ("-r", "-c", "--root", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-commit-id")
    entries = fields(repository.run("diff-tree", "--stdin", *options, stdin=commits))
    written = set()
    for meta, path in zip(entries[::2], entries[1::2], strict=True):
        *modes_and_blobs, _ = meta.lstrip(b":").split()
        if modes_and_blobs[len(modes_and_blobs) // 2 - 1] not in _NO_CONTENT:
            written.add((readable(path), modes_and_blobs[-1].decode()))
    return written


def _as_lines(blobs: Sequence[str]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()


def sizes_of(repository: Repository, blobs: Sequence[str]) -> dict[str, int]:
    """The size of each of these blobs that the repository has, by its id. A blob may be named as `commit:path`."""
    listed = repository.run("cat-file", "--batch-check", stdin=_as_lines(blobs)).decode()
    answers = map(str.split, listed.splitlines())
    return {answer[0]: int(answer[2]) for answer in answers if answer[1:-1] == ["blob"] and answer[2].isdigit()}


def contents_of(repository: Repository, sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
    """Read blobs a batch at a time, so that memory stays bounded."""
    waiting = list(sizes)
    while waiting:
        batch, total = [], 0
        while waiting and total < _BATCH_BYTES:
            batch.append(waiting.pop())
            total += sizes[batch[-1]]
        answers = io.BytesIO(repository.run("cat-file", "--batch", stdin=_as_lines(batch)))
        for blob in batch:
            answers.readline()
            yield blob, answers.read(sizes[blob] + 1)[:-1]


def present_in(repository: Repository, sha: str, texts: set[str]) -> set[str]:
    """Those of `texts` that some file of the commit contains."""
    # Git looks at one line at a time, so search for the longest line of each text.
    lines = {text: max(text.splitlines(), key=len) for text in texts}
    options = ("--fixed-strings", "--only-matching", "--text", "-h", "--no-line-number", "--no-column", "-f", "-")
    try:
        found = readable(repository.run("grep", *options, sha, "--", stdin=_as_lines(list(lines.values()))))
    except GitError as error:
        if error.status != 1:
            raise
        return set()
    return {text for text, line in lines.items() if line in found}
