"""Writes trails as text: whole, or fitted to a size by giving up what matters least."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from works.trail.steps import (
    EDITED,
    LATEST_RESULTS,
    NOTED,
    OUTPUT_CHARACTERS,
    READ,
    TEXT_CHARACTERS,
    Trail,
    TrailStep,
    cut_middle,
    last_lines,
)

MAX_TRAIL_CHARACTERS = 24_000

_OLD_OUTPUTS = 12
_OLD_OUTPUT_CHARACTERS = 400
_LEAST_OUTPUT_CHARACTERS = 800
_LEAST_CALL_CHARACTERS = 100
_LEAST_STATEMENT_CHARACTERS = 80
# The last statements say where the agent stood, so they are cut less.
_LATEST_STATEMENTS = 3
_LATEST_STATEMENT_CHARACTERS = 1000
_LIST_CHARACTERS = 3000


@dataclass(frozen=True)
class _Kept:
    """How much of each thing is written. Counts are from the end."""

    old_outputs: int
    calls: int
    statements: int
    output_characters: int = OUTPUT_CHARACTERS
    call_characters: int = TEXT_CHARACTERS
    statement_characters: int = TEXT_CHARACTERS


def whole_text(trail: Trail) -> str:
    lines = [_line(step, step.text, step.output) for step in trail.steps]
    return "\n".join([trail.heading, *lines, *_to_do(trail)]) + "\n"


def fitted_text(trails: Sequence[Trail], limit: int = MAX_TRAIL_CHARACTERS) -> str:
    """Write consecutive trails in at most `limit` characters. Notes stay out, since a Handoff lists them itself."""
    trails = [replace(trail, steps=[step for step in trail.steps if step.label != NOTED]) for trail in trails]
    lengths = [len(step.text) for trail in trails for step in trail.steps if step.is_statement]
    # No line is shorter than 8 characters, so more than this never fit.
    kept = _Kept(old_outputs=_OLD_OUTPUTS, calls=limit // 8, statements=limit // 8)
    # Statements always keep half of the room, even if that costs the older calls.
    fair_share = _largest(
        _LEAST_STATEMENT_CHARACTERS, TEXT_CHARACTERS, lambda cut: sum(min(n, cut) + 8 for n in lengths) <= limit // 2
    )
    for name, least in (
        ("old_outputs", 0),
        ("call_characters", _LEAST_CALL_CHARACTERS),
        ("output_characters", _LEAST_OUTPUT_CHARACTERS),
        ("statement_characters", fair_share),
        ("calls", 0),
        ("statement_characters", _LEAST_STATEMENT_CHARACTERS),
        ("statements", 0),
    ):
        if len(text := _text(trails, kept)) <= limit:
            return text
        kept = _reduced(trails, kept, name, least, limit)
    return _text(trails, kept)[-limit:]


def _reduced(trails: Sequence[Trail], kept: _Kept, name: str, least: int, limit: int) -> _Kept:
    """Lower one of `kept`'s numbers until the text fits, but not below `least`."""
    value = _largest(least, getattr(kept, name), lambda n: len(_text(trails, replace(kept, **{name: n}))) <= limit)
    return replace(kept, **{name: value})


def _largest(least: int, most: int, fits: Callable[[int], bool]) -> int:
    return least + bisect_left(range(least + 1, most + 1), True, key=lambda number: not fits(number))


def _text(trails: Sequence[Trail], kept: _Kept) -> str:
    """Build the text backwards, since the latest steps matter most."""
    lines = next((_to_do(trail) for trail in reversed(trails) if trail.to_do), [])
    left_out: list[TrailStep] = []
    statements = calls = outputs = 0
    for trail in reversed(trails):
        before = len(lines)
        for step in reversed(trail.steps):
            statements, calls = statements + step.is_statement, calls + (not step.is_statement)
            is_latest_result = bool(step.output) and outputs < LATEST_RESULTS
            if step.is_statement and statements <= kept.statements:
                least = _LATEST_STATEMENT_CHARACTERS if statements <= _LATEST_STATEMENTS else 0
                lines.append(_line(step, cut_middle(step.text, max(least, kept.statement_characters))))
            elif not step.is_statement and (calls <= kept.calls or is_latest_result):
                # Drop the output of an old read or edit, since the file itself is more current.
                is_old_result = outputs < LATEST_RESULTS + kept.old_outputs and step.label not in (READ, EDITED)
                size = kept.output_characters if is_latest_result else _OLD_OUTPUT_CHARACTERS * is_old_result
                output = last_lines(step.output, size) if size else ""
                outputs += bool(output)
                lines.append(_line(step, cut_middle(step.text, kept.call_characters), output))
            else:
                left_out.append(step)
        if len(lines) > before:
            lines.append(trail.heading)
    return "\n".join([*_summary(left_out), *reversed(lines)])


def _line(step: TrailStep, text: str, output: str = "") -> str:
    remarks = ", ".join(filter(None, (step.ending, f"{step.times} times" if step.times > 1 else "")))
    line = f"[{step.label}{', ' if remarks else ''}{remarks}] {text}"
    return f"{line}\n[output]\n{output}" if output else line


def _to_do(trail: Trail) -> list[str]:
    listed = "\n".join(f"- {status}: {text}" for status, text in trail.to_do)
    return [f"[to-do list]\n{cut_middle(listed, _LIST_CHARACTERS)}"] if listed else []


def _summary(left_out: list[TrailStep]) -> list[str]:
    lines = [f"[left out] {len(left_out)} earlier steps"] if left_out else []
    for label in (READ, EDITED):
        steps = [step for step in reversed(left_out) if step.label == label]
        if paths := ", ".join(dict.fromkeys(path for step in steps for path in step.paths or [step.text])):
            lines.append(f"[{label} in those steps] {cut_middle(paths, 2 * _LIST_CHARACTERS)}")
    return lines
