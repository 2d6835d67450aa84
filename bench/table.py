"""The rows that the benchmarks return, and how they are printed."""

from collections.abc import Iterable
from dataclasses import dataclass

NO_PEER = "; OpenHands is not installed"


@dataclass(frozen=True)
class Row:
    measure: str
    figures: str
    target: str
    # None where the target needs a peer that is not installed.
    met: bool | None


def markdown(rows: Iterable[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: "not measured"}
    lines = [f"| {row.measure} | {row.figures} | {row.target} | {verdicts[row.met]} |" for row in rows]
    return "\n".join(["| Measure | Figures | Target | Met |", "|---|---|---|---|", *lines])
