"""Shortens the API's responses to what a model needs, so that they fit its context."""

from typing import Any

from agentbox.client.api import Json
from agentbox.client.waiting import ending_of

LONGEST_TEXT = 2000
LONGEST_LIST = 50
_WORK_FIELDS = (
    "id title workflow phase status reason reason_detail round depends_on head_sha verified merged_sha result job"
    " standing next_step concerns comparison parent tasks"
)


def pick(record: Json, names: str) -> Json:
    """The named fields of a record, without the empty ones."""
    return {name: record[name] for name in names.split() if record.get(name) not in (None, "", [], {})}


def bounded(value: Any, characters: int = LONGEST_TEXT) -> Any:
    """Truncate long texts and lists, recursively. A list keeps its newest entries."""
    if isinstance(value, str) and len(value) > characters:
        return f"{value[:characters]}[{len(value) - characters} more characters]"
    if isinstance(value, list):
        left_out = [f"[{len(value) - LONGEST_LIST} earlier entries]"] if value[LONGEST_LIST:] else []
        return [*left_out, *(bounded(each, characters) for each in value[-LONGEST_LIST:])]
    if isinstance(value, dict):
        return {name: bounded(each, characters) for name, each in value.items()}
    return value


def work_view(work: Json) -> Json:
    view = pick(work, _WORK_FIELDS) | {
        "agents": {role: binding["profile"] for role, binding in work["bindings"].items()},
        "at_rest": ending_of(work) is not None,
    }
    if work["integration"]:
        view["merge"] = pick(work["integration"], "status detail")
    elif work["next_step"]["code"] == "choose":
        view["note"] = "A person must choose among the candidates of its comparison."
    elif work["status"] == "completed" and work["next_step"]["code"] != "none":
        view["note"] = "A person must merge it. Works that depend on it start after that."
    return dict(bounded(view))


def comparison_view(comparison: Json) -> Json:
    candidates = [
        pick(each, "work name rank standing next_step reasons lines tokens costs") for each in comparison["candidates"]
    ]
    return dict(bounded(pick(comparison, "id title status chosen judgement") | {"candidates": candidates}))


def event_line(event: Json) -> str:
    text = event.get("text") or " ".join(str(event[name]) for name in ("title", "status", "detail") if event.get(name))
    return f"{event['seq']} {event['type']}: {text}" if text and event["type"] != "thought" else ""
