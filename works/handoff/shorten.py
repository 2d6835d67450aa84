"""Shortens a Work State, so that a long Work's Handoff keeps to its size."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from works.handoff.state import WorkState
from works.models import Decision
from works.trail.steps import cut_middle, last_lines


@dataclass(frozen=True)
class SizeLimits:
    # For each text and each list in the Work's history.
    characters: int
    entries: int
    plan_characters: int
    # For the new messages together.
    message_characters: int

    @property
    def more_entries(self) -> int:
        """For the lists that an agent must act on: Decisions, notes, findings and checks."""
        return 4 * self.entries


# Tried in this order, until the Handoff fits.
SIZE_LIMITS = (
    SizeLimits(4000, 40, 30_000, 40_000),
    SizeLimits(1500, 20, 20_000, 30_000),
    SizeLimits(600, 15, 15_000, 20_000),
    SizeLimits(300, 10, 10_000, 12_000),
    SizeLimits(150, 5, 5000, 8000),
    SizeLimits(100, 1, 2000, 4000),
)

_HISTORY = ("attempts", "dependencies", "open_questions", "answered_questions", "next_actions", "attachments")
# Agents must still follow these Decisions many rounds later, so more of them are kept.
_LASTING = (
    Decision.Kind.DESIGN,
    Decision.Kind.MESSAGE,
    Decision.Kind.AMENDMENT,
    Decision.Kind.REWIND,
    Decision.Kind.EVIDENCE,
)
# The characters that a new message takes in the Handoff, besides its text.
_MESSAGE_OVERHEAD = 70
# A truncated path would be useless.
_PATH_FIELDS = ("path", "log")


def shortened(state: WorkState, limits: SizeLimits) -> WorkState:
    """Keep the newest entries of each list, and both ends of each text in them. The task stays whole."""
    whole = state.model_dump()
    lasting = [each for each in whole["decisions"] if each["kind"] in _LASTING and not each["pending"]]
    others = [each for each in whole["decisions"] if each["kind"] not in _LASTING and not each["pending"]]
    # Keep the user's Decisions even if an agent has made many since.
    by_user = [each for each in lasting if each["attempt"] is None][-limits.more_entries // 2 :]
    kept = {each["number"]: each for each in (*by_user, *lasting[-limits.more_entries :], *others[-limits.entries :])}
    decisions = [*(_cut(each, limits) for each in kept.values()), *_new_messages(whole["decisions"], limits)]
    checks = sorted(whole["checks"], key=lambda check: bool(check["failing_output"]))[-limits.more_entries :]
    short = {
        **{name: _cut(whole[name], limits) for name in _HISTORY},
        "decisions": sorted(decisions, key=lambda each: each["number"]),
        "notes": [_cut(each, limits) for each in whole["notes"][-limits.more_entries :]],
        "open_findings": [_cut(each, limits) for each in whole["open_findings"][: limits.more_entries]],
        "plan": state.plan and cut_middle(state.plan, limits.plan_characters),
        "parent": whole["parent"] and _short_parent(whole["parent"], limits),
        "git": _cut(whole["git"], limits),
        "checks": [
            _cut(each, limits) | {"failing_output": last_lines(each["failing_output"], 2 * limits.characters)}
            for each in checks
        ],
    }
    return WorkState.model_validate(whole | short)


def _short_parent(parent: dict[str, Any], limits: SizeLimits) -> dict[str, Any]:
    size = limits.plan_characters // 2
    long = {name: parent[name] and cut_middle(parent[name], size) for name in ("objective", "plan")}
    decisions = [_cut(each, limits) for each in parent["decisions"][-limits.more_entries :]]
    return {**_cut(parent, limits), **long, "decisions": decisions}


def _new_messages(decisions: list[dict[str, Any]], limits: SizeLimits) -> list[dict[str, Any]]:
    """The newest pending messages that fit, and at least one."""
    limit = limits.message_characters
    new = [each | {"text": cut_middle(each["text"], limit)} for each in decisions if each["pending"]]
    sizes = accumulate(len(each["text"]) + _MESSAGE_OVERHEAD for each in reversed(new))
    return new[-max(1, sum(size <= limit for size in sizes)) :]


def _cut(value: Any, limits: SizeLimits) -> Any:
    if isinstance(value, list):
        return [_cut(each, limits) for each in value[-limits.entries :]]
    if isinstance(value, dict):
        return {name: each if name in _PATH_FIELDS else _cut(each, limits) for name, each in value.items()}
    return cut_middle(value, limits.characters) if isinstance(value, str) else value
