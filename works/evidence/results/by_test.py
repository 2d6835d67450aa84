"""Compares two commits' results by test. A test that was moved or renamed is still the same test."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import takewhile

from works.evidence.results.junit import Results

# Looking a test up in the source is slow, so a larger rewrite counts as tests removed and added.
MAX_LOOKUPS = 500
_CASE_OF = re.compile(r"(\w+)(\[.*\]|/.+)")


@dataclass(frozen=True)
class Changes:
    broken: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def compare(base: Results, head: Results, *, before: str = "", after: str = "") -> Changes:
    """`before` and `after` are the text of the test files that differ, at the base and at the head."""
    successors = _successors(base, head, before, after)
    earlier = {new: base.outcomes[old] for old, new in successors.items()}
    loaded = [name for name in base.failed if name not in successors and any(is_within(name, t) for t in head.outcomes)]
    return Changes(
        broken=[name for name in head.failed if earlier.get(name) != "failed"],
        fixed=[*loaded, *(name for name in head.named("passed") if earlier.get(name) == "failed")],
        added=[name for name in head.outcomes if name not in earlier],
        removed=[
            name
            for name, outcome in base.outcomes.items()
            if outcome != "skipped" and name not in loaded
            if name not in successors or head.outcomes[successors[name]] == "skipped"
        ],
    )


def is_within(entry: str, test: str) -> bool:
    """Whether `entry` stands for the whole file of `test`, as runners report a file that they could not load."""
    return "::" not in entry and test.startswith((f"{entry}::", f"{entry}."))


def _successors(base: Results, head: Results, before: str, after: str) -> dict[str, str]:
    """The head's name for each of the base's tests that it still has."""
    successors = {name: name for name in base.outcomes if name in head.outcomes}
    gone = [name for name in base.outcomes if name not in successors]
    new = [name for name in head.outcomes if name not in successors]
    keys: list[Callable[[str, str], Hashable]] = [lambda name, _: _title(name), _without_numbers, _table]
    for key in [*keys, *([_body] if len(gone) <= MAX_LOOKUPS else [])]:
        candidates = defaultdict(list)
        for name in new if gone else ():
            candidates[key(name, after)].append(name)
        for name in gone if new else ():
            if (wanted := key(name, before)) and candidates[wanted]:
                successors[name] = candidates[wanted].pop(0)
        taken = set(successors.values())
        gone, new = [name for name in gone if name not in successors], [name for name in new if name not in taken]
    return successors


def _title(name: str) -> str:
    """A test's name without its file, class, suites and number."""
    return re.sub(r" \(\d+\)$", "", name).split("::", 1)[-1].rpartition(" > ")[2]


def _without_numbers(name: str, source: str) -> str:
    """A name that is made at run time can hold a time, a port or an id, which differs in every run."""
    return "" if _title(name) in source else re.sub(r"[\da-f]+", lambda run: run[0] if run[0].isalpha() else "#", name)


def _table(name: str, source: str) -> str:
    """The parametrised test that a case belongs to, if the case's name is built from its data and changes with it."""
    title = _title(name)
    if case := _CASE_OF.fullmatch(title):
        return f"{name.partition('::')[0]}::{case[1]}"
    return (name.rpartition(" > ")[0] or name.rpartition("::")[0]) if source and title not in source else ""


def _body(name: str, source: str) -> tuple[str, str] | None:
    """The test's source after its name, in any language and without spacing and quotes, and its parameters' id."""
    case = _CASE_OF.fullmatch(title := _title(name))
    # Jest puts the names of the suites before the test's own, with only spaces between.
    words = (case[1] if case else title).split(" ")
    endings = (re.escape(" ".join(words[start:])) for start in range(len(words)))
    found = next(filter(None, (re.search(rf"(?<!\w){ending}(?=[(\"'`])", source) for ending in endings)), None)
    if not found:
        return None
    depth = _indentation(source[source.rfind("\n", 0, found.start()) + 1 : found.end()])
    first, *rest = source[found.end() : found.end() + 20_000].split("\n")
    lines = takewhile(lambda line: not line.strip() or _indentation(line) > depth or line.strip()[0] == ")", rest)
    return re.sub(r"[\s\"'`,;]", "", first + "".join(lines)), case[2] if case else ""


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
