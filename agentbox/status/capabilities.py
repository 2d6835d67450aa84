"""A capability report as the rows of a table, in the user's words."""

from dataclasses import dataclass
from typing import Any

from works.config.capabilities import LABELS

_ANSWERS = {"available": "Yes", "degraded": "Partly", "unsupported": "No"}


@dataclass(frozen=True)
class CapabilityRow:
    name: str
    label: str
    level: str
    answer: str
    need: str
    evidence: str
    source: str


def capability_rows(report: dict[str, Any]) -> list[CapabilityRow]:
    """One row per capability of a stored CapabilityReport."""
    rows = []
    for name, support in report["evidence"].items():
        withheld = name in report["available"] and name not in report["effective"]
        provider = "" if support["provider"] == "none" else f"{support['provider']} {support['version']}".strip()
        rows.append(
            CapabilityRow(
                name=name,
                label=LABELS.get(name, name),
                level="withheld" if withheld else support["level"],
                answer="Switched off" if withheld else _ANSWERS[support["level"]],
                need="Gap accepted" if name in report["accepted"] else "Required" if name in report["required"] else "",
                evidence=support["evidence"],
                source=" · ".join(filter(None, (provider, support["scope"]))),
            )
        )
    return rows
