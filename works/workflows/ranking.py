"""Ranks the candidates of a Comparison by one rule, and says why each stands where it does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class CandidateFacts:
    """The facts about a candidate that the rule reads."""

    name: str
    # Empty if the candidate completed with a change. Otherwise its state, as a phrase.
    unfinished: str = ""
    is_verified: bool = True
    concerns: tuple[str, ...] = ()
    # The names of the other candidates, by whether their tests pass on its code.
    passes: tuple[str, ...] = ()
    fails: tuple[str, ...] = ()
    failed_tests: int = 0
    severe_findings: int = 0
    is_recommended: bool = False
    # Whether its own tests fail without its change.
    is_proven: bool = False
    lines: int = 0


# The first measure in which two candidates differ decides, and less is better. The text describes the worse one.
_RULE: tuple[tuple[Callable[[CandidateFacts], int], str], ...] = (
    (lambda each: bool(each.unfinished), "it has no finished change"),
    (lambda each: not each.is_verified, "no check and no review has confirmed it"),
    (lambda each: len(each.concerns), "it has more concerns"),
    (lambda each: len(each.fails), "its code fails more of the others' tests"),
    (lambda each: each.failed_tests, "its code fails more of the others' tests"),
    (lambda each: each.severe_findings, "it has more severe findings"),
    (lambda each: not each.is_recommended, "the judge recommends that one"),
    (lambda each: not each.is_proven, "no test of its own shows that its change works"),
    (lambda each: each.lines, "its diff is larger"),
)


def ranked(entries: Sequence[CandidateFacts]) -> list[tuple[int, list[str]]]:
    """The index of each entry, best first, with its reasons. Equal ones keep their order."""
    order = sorted(range(len(entries)), key=lambda index: [measure(entries[index]) for measure, _ in _RULE])
    ahead = [None, *(entries[index] for index in order)]
    return [(index, _reasons(entries[index], better)) for index, better in zip(order, ahead, strict=False)]


def _reasons(entry: CandidateFacts, better: CandidateFacts | None) -> list[str]:
    if entry.unfinished:
        return [f"It has no finished change: {entry.unfinished}."]
    facts = [
        "" if entry.is_verified else "No check and no review has confirmed it.",
        *(f"Concern: {concern}." for concern in entry.concerns),
        f"Its code fails the tests of {', '.join(entry.fails)}." if entry.fails else "",
        f"Its code passes the tests of {', '.join(entry.passes)}." if entry.passes else "",
        f"Severe findings: {entry.severe_findings}." if entry.severe_findings else "",
        "The judge recommends it." if entry.is_recommended else "",
        "Its own tests fail without its change." if entry.is_proven else "",
    ]
    if better is None:
        place = (
            "No other candidate does better."
            if entry.concerns or not entry.is_verified
            else "It is verified, with no concern."
        )
    elif why := next((why for measure, why in _RULE if measure(entry) != measure(better)), ""):
        place = f"It is behind {better.name}, since {why}."
    else:
        place = f"It is level with {better.name}, which began first."
    return [place, *filter(None, facts)]
