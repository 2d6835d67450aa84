"""Turns an Attempt's events into the steps of its trail, with repeats folded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from works.masking import Masker
from works.workflows.report_block import without_report

SAID, NOTED, READ, EDITED, RAN, DENIED = "said", "noted", "read", "edited", "ran", "denied"
# This many of the latest results are always listed, even if they repeat an earlier result.
LATEST_RESULTS = 3
OUTPUT_CHARACTERS = 2000
TEXT_CHARACTERS = 20_000

_WHY_CHARACTERS = 500
_LABELS = {"read": READ, "edit": EDITED, "delete": EDITED, "move": EDITED, "execute": RAN, "search": "searched"}
_ENDINGS = {"completed": "", "failed": "failed"}


@dataclass(frozen=True)
class TrailStep:
    label: str
    text: str
    paths: tuple[str, ...] = ()
    # How a call ended, such as "exit 1". Empty for a plain success.
    ending: str = ""
    output: str = ""
    times: int = 1

    @property
    def is_statement(self) -> bool:
        return self.label in (SAID, NOTED)


@dataclass(frozen=True)
class Trail:
    steps: list[TrailStep]
    # The last version of the agent's own list, as (status, text).
    to_do: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    heading: str = ""


def trail_of(events: Iterable[Mapping[str, Any]], *, who: str, masker: Masker, tree: str) -> Trail:
    """Private thoughts stay out. Paths in `tree` become relative. Text is masked before any of it is cut."""
    # A call keeps the place of its first event, and the content of its last.
    steps: dict[object, TrailStep] = {}
    pieces: list[str] = []
    to_do: list[tuple[str, str]] = []
    heading = f"== {who}"

    def end_statement() -> None:
        if text := without_report(masker.data("".join(pieces))).strip():
            steps[len(steps)] = TrailStep(SAID, cut_middle(text, TEXT_CHARACTERS))
        pieces.clear()

    for event in events:
        kind = event["type"]
        if kind == "message":
            pieces.append(event["text"])
        elif kind == "tool_call" and event["kind"] != "think":
            if event["id"] not in steps:
                end_statement()
            steps[event["id"]] = _call(masker.data(event), tree)
        elif kind == "note":
            end_statement()
            steps[len(steps)] = TrailStep(NOTED, masker.text(event["text"]))
        elif kind == "approval" and event["status"] == "denied":
            end_statement()
            steps[len(steps)] = TrailStep(DENIED, masker.text(event["title"]))
        elif kind == "plan":
            end_statement()
            to_do = [(entry["status"], masker.text(entry["content"])) for entry in event["entries"]]
        elif kind == "prompt":
            end_statement()
        elif kind == "stop":
            why = cut_middle(" ".join(masker.text(event["detail"]).split()), _WHY_CHARACTERS)
            heading = f"== {who}, ended as {event['status']}. {why}".rstrip()
    end_statement()
    folded = _fold(list(steps.values()))
    return Trail(folded, to_do, [step.text for step in folded if step.label == NOTED], heading)


def cut_middle(text: str, characters: int) -> str:
    """Cut out the middle of a long text, since a conclusion tends to come last. A very short cut keeps the start."""
    if len(text) <= characters:
        return text
    end = characters // 3 if characters >= 240 else 0
    return f"{text[: characters - end]} [...] {text[len(text) - end :]}".rstrip()


def last_lines(text: str, characters: int) -> str:
    if len(text) <= characters:
        return text
    end = text[-characters:]
    line_start = end.find("\n", 0, characters // 4) + 1
    return f"[...]\n{end[line_start:]}"


def _call(event: Mapping[str, Any], tree: str) -> TrailStep:
    paths = tuple(path.removeprefix(f"{tree}/") for path in event.get("paths", ()) if path != tree)
    command = event.get("command", "")
    text = command or event["title"].replace(f"{tree}/", "")
    if unnamed := [path for path in paths if path not in text and not command]:
        text = f"{text} ({', '.join(unnamed)})".strip()
    exit_code = event["exit_code"]
    return TrailStep(
        label=_LABELS.get(event["kind"], RAN if command else "called"),
        text=cut_middle(text, TEXT_CHARACTERS),
        paths=paths,
        ending=_ENDINGS.get(event["status"], "unfinished") if exit_code is None else f"exit {exit_code}",
        output=last_lines(event["output"].rstrip(), OUTPUT_CHARACTERS),
    )


def _fold(steps: list[TrailStep]) -> list[TrailStep]:
    """Count a repeat where it first came. After an edit the same call can mean something new, so it is listed again."""
    latest = [index for index, step in enumerate(steps) if step.output][-LATEST_RESULTS:]
    folded: list[TrailStep] = []
    statements: dict[TrailStep, int] = {}
    calls: dict[TrailStep, int] = {}
    for index, step in enumerate(steps):
        seen = statements if step.is_statement else calls
        # Reading another part of the same file counts as a repeat, since the next agent will open that file anyway.
        key = replace(step, output="") if step.label in (READ, EDITED) else step
        is_repeat = key in seen and (step.label != EDITED or seen[key] == len(folded) - 1)
        if is_repeat and index not in latest:
            folded[seen[key]] = replace(folded[seen[key]], times=folded[seen[key]].times + 1)
            continue
        if step.label == EDITED:
            calls.clear()
        seen[key] = len(folded)
        folded.append(step)
    return folded
