"""Groups an Attempt's events into the blocks that the timeline shows."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from django.template.loader import get_template
from django.utils.html import format_html

from agentbox.text import legible
from agentbox.web.rendering.markdown import markdown
from runs.acp.eventlog import Event, last_events
from works.home import WorkFolder
from works.models import Attempt

# A window is what is shown at first, and what "Show earlier" adds.
WINDOW_BLOCKS = 60
WINDOW_BYTES = 256 << 10
# A passage (a run of agent text) is re-rendered as it grows: split it at a paragraph after this, or at twice this.
PASSAGE_CHARACTERS = 16_000
# A longer passage, which only one huge event can give, is shown as plain text. Its Markdown would take many seconds.
MARKDOWN_CHARACTERS = 300_000

_ICONS = {"read": "file", "edit": "edit", "delete": "cross", "move": "arrow", "search": "search", "execute": "terminal"}
_AUTO_APPROVER = re.compile("policy:|rule:")


@dataclass
class Block:
    # A block with the same key replaces this one.
    key: str
    # The sequence number at which it began.
    seq: int
    event: Event


class Transcript:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt_id = attempt.id
        self._tree = f"{WorkFolder.of(attempt.work_id).tree}/"
        self._began: dict[str, int] = {}
        self._passage: Block | None = None
        self._seq = 0
        self._denied: set[str] = set()

    @property
    def resume_after(self) -> int:
        """The cursor from which a reconnecting client gets every block that may still change, complete."""
        return self._passage.seq - 1 if self._passage else self._seq

    def add(self, events: list[Event]) -> list[Block]:
        """Add events, and return the blocks that are new or have changed."""
        changed: dict[str, Block] = {}
        for event in events:
            self._seq = event["seq"]
            if block := self._add_text(event) if event["type"] in ("message", "thought") else self._add_event(event):
                changed[block.key] = block
        return list(changed.values())

    def _add_text(self, event: Event) -> Block:
        said = self._passage.event if self._passage else None
        if self._passage and said and said["type"] == event["type"] and not _is_full(said["text"]):
            said["text"] += event["text"]
        else:
            self._passage = Block(str(event["seq"]), event["seq"], dict(event))
        return self._passage

    def _add_event(self, event: Event) -> Block | None:
        kind = event["type"]
        if kind == "tool_call" and event["status"] == "unfinished" and event["title"] in self._denied:
            event = event | {"status": "denied"}
        if kind == "approval":
            (self._denied.add if event["status"] == "denied" else self._denied.discard)(event["title"])
            unasked = event["status"] == "allowed" and _AUTO_APPROVER.match(event["answered_by"] or "")
            if unasked or event["status"] == "pending":
                return None
        elif kind not in ("tool_call", "plan", "prompt", "notice", "note"):
            return None
        # Hashed, since a tool call's id is untrusted text from the agent.
        name = kind if kind == "plan" else f"{kind} {event.get('id', event['seq'])}"
        key = hashlib.sha256(name.encode()).hexdigest()[:16]
        if key not in self._began:
            self._began[key], self._passage = event["seq"], None
        return Block(key, self._began[key], event)

    def render(self, blocks: list[Block]) -> list[dict[str, Any]]:
        template = get_template("work/block.html")
        return [{"seq": block.seq, "html": template.render(self._context(block)).strip()} for block in blocks]

    def _context(self, block: Block) -> dict[str, Any]:
        event = block.event
        return {
            "id": f"block-{self._attempt_id}-{block.key}",
            "attempt_id": self._attempt_id,
            "event": event,
            "title": event.get("title", "").replace(self._tree, ""),
            "symbol": _ICONS.get(event.get("kind", ""), "circle"),
            "prose": _prose(event["text"]) if event["type"] in ("message", "thought") else "",
        }


def _prose(text: str) -> str:
    if len(text) > MARKDOWN_CHARACTERS:
        return format_html("<pre>{}</pre>", legible(text))
    return markdown(text, hide_report=True)


def _is_full(text: str) -> bool:
    ends_well = text.endswith("\n\n") and text.count("```") % 2 == 0
    return len(text) > PASSAGE_CHARACTERS * (1 if ends_well else 2)


def window(attempt: Attempt, upto: int | None = None) -> tuple[int, list[Block]]:
    """The last blocks up to an event, and the event after which they begin. The cost does not grow with the log."""
    events = last_events(attempt.events_path, size=WINDOW_BYTES, upto=upto)
    blocks = Transcript(attempt).add(events)
    if not events or (events[0]["seq"] == 1 and len(blocks) <= WINDOW_BLOCKS):
        return 0, blocks
    # The first block may lack its beginning.
    kept = blocks[1:][-WINDOW_BLOCKS:]
    return (kept[0].seq - 1, kept) if kept else (events[0]["seq"] - 1, blocks)
