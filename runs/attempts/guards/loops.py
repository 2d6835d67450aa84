"""Finds the loop of an agent whose calls keep giving the same results. Pure rules, over its tool calls' events."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

# How often one call has to give one result for a warning, and for a stop.
WARN_AT, STOP_AT = 4, 6
# A call that is repeated after more new results than this does not count as a loop.
MAX_NEW_BETWEEN = 5

_EDITS = ("edit", "delete", "move")
_NOT_EDITED = re.compile(r"^\W*(error|failed|no (replacement|change))|\b(not found|syntax error)", re.IGNORECASE)
# Where a command begins, after the name of its tool, a shell or a change of folder.
_START = r"^(\w+: |\S*sh -l?c ['\"])?(cd \S+ && )?"
_READS_ONLY = re.compile(rf"{_START}(cat|e?grep|rg|ls|find|head|nl|wc|sed -n|git (diff|grep|log|show|status))\b")
_WAITS = re.compile(rf"\bsleep[ (]+[\d$]|({_START}|[;&|] *)(wait|watch)\b")
_POLLS = re.compile(
    # Tools and commands that look at something which runs by itself.
    r"^\W*(bash_?output|task_?output|monitor|write_stdin|process\b|read_background_output|poll\b|wait\b)"
    rf"|({_START}|; *)"
    r"(tail|ps|pgrep|jobs|curl|gh (run|pr checks)|kubectl|systemctl|docker (compose )?(ps|logs))\b"
    r"|\.(log|out)\b",
    re.IGNORECASE,
)
_UNDER_WAY = re.compile(r"\b(running|building|compiling|pending|queued|in.progress|waiting|not (yet|ready))\b", re.I)
_LONGEST_STATUS = 200
# What differs between two runs with the same result: durations, addresses and process ids.
_NOISE = re.compile(
    r"\b\d+\.\d+ ?(?:m?s|seconds)\b|\b\d+ ?ms\b|\b0x[0-9a-f]{6,}|\b(?:PG?ID|shellId|process_id): (?:process-)?\d+"
)


@dataclass(frozen=True)
class Result:
    """A tool call that has ended."""

    title: str
    # Equal for the same call with the same result.
    key: int
    at: float
    is_edit: bool
    is_read_only: bool
    waits: bool
    can_loop: bool

    @classmethod
    def of(cls, event: Mapping[str, Any], at: float) -> Self:
        title, kind, detail, output = event["title"], event["kind"], event["detail"], event["output"]
        is_command, names = kind not in ("read", "search", *_EDITS), (title, detail.partition("\n")[0])
        polls = kind not in _EDITS and any(map(_POLLS.search, names))
        is_status = is_command and len(output) <= _LONGEST_STATUS and bool(_UNDER_WAY.search(output))
        has_edited = kind in _EDITS and event["status"] == "completed" and not _NOT_EDITED.search(output[:100])
        # Not every agent shows what an edit changed or what a tool answered, and then different ones look alike.
        is_comparable = detail.startswith(("{", "---")) if has_edited else bool(output or event.get("command"))
        asked = detail if kind == "execute" else (title, detail)
        return cls(
            title=title or detail,
            key=hash((event.get("parent"), kind, asked, event["status"], _NOISE.sub("", output))),
            at=at,
            is_edit=has_edited,
            is_read_only=kind in ("read", "search") or any(map(_READS_ONLY.match, names)),
            waits=is_command and bool(_WAITS.search(title) or _WAITS.search(detail)),
            can_loop=is_comparable and not (polls or is_status or kind == "think"),
        )


@dataclass(frozen=True)
class Loop:
    last: Result
    count: int

    def __str__(self) -> str:
        return (
            f"`{' '.join(self.last.title.split())[:200]}` gave the same result {self.count} times, and no file changed"
        )


def find_loop(results: Iterable[Result], *, files_changed_at: float = float("-inf")) -> Loop | None:
    """Return the call that was repeated most, if often enough. A new edit or a wait starts every count again."""
    seen: set[int] = set()
    loops: dict[int, Loop] = {}
    seen_at_last_call: dict[int, int] = {}
    for result in results:
        if result.waits or (result.is_edit and (result.key not in seen or not result.can_loop)):
            loops.clear()
        elif result.key not in seen and not result.is_read_only:
            # Such as an install, after which it makes sense to run a command again.
            loops = {key: loop for key, loop in loops.items() if loop.last.is_read_only}
        seen.add(result.key)
        if result.can_loop and not result.waits and result.at > files_changed_at:
            goes_on = result.key in loops and len(seen) - seen_at_last_call[result.key] <= MAX_NEW_BETWEEN
            loops[result.key] = Loop(result, loops[result.key].count + 1 if goes_on else 1)
            seen_at_last_call[result.key] = len(seen)
    current = [loop for key, loop in loops.items() if len(seen) - seen_at_last_call[key] <= MAX_NEW_BETWEEN]
    longest = max(current, key=lambda loop: (loop.count, loop.last.at), default=None)
    return longest if longest and longest.count >= WARN_AT else None
