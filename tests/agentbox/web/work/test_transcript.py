from agentbox.web.work.transcript import Transcript, window
from runs.acp.eventlog import EventReader, EventWriter
from works.models import Attempt
from works.models.base import new_id


def attempt_with(events):
    attempt = Attempt(work_id=new_id())
    log = EventWriter(attempt.events_path)
    for kind, fields in events:
        log.append(kind, **fields)
    return attempt


def said(text):
    return "message", {"text": text}


def call(name, status="completed"):
    return "tool_call", {"id": name, "title": name, "status": status}


def test_windows_add_up_to_the_whole_log_and_cut_no_passage():
    steps = [[said(f"{n} a"), said("b" * 5000), ("usage", {}), said("c"), call(f"call {n}")] for n in range(150)]
    attempt = attempt_with([event for step in steps for event in step])

    start, blocks = window(attempt)
    while start:
        start, earlier = window(attempt, upto=start)
        blocks = earlier + blocks

    texts = [block.event.get("text") or block.event["title"] for block in blocks]
    assert texts == [text for n in range(150) for text in (f"{n} a{'b' * 5000}c", f"call {n}")]


def test_reading_on_from_the_cursor_gives_the_open_passage_whole():
    attempt = attempt_with([call("a", "in_progress"), said("One "), call("a"), said("two")])
    transcript = Transcript(attempt)

    tool, passage = transcript.add(EventReader(attempt.events_path, 0).read(10))

    assert (tool.event["status"], passage.event["text"], transcript.resume_after) == ("completed", "One two", 1)


def test_only_the_report_is_hidden():
    attempt = attempt_with([said('Done.\n```agentbox\n{"outcome": "implemented"}\n```\nOne *more* thing.')])

    (block,) = Transcript(attempt).render(window(attempt)[1])

    assert "implemented" not in block["html"]
    assert "<p>Done.</p>\n<p>One <em>more</em> thing.</p>" in block["html"]
