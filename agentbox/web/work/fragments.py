"""The parts of the timeline that load on demand: earlier events, a tool call's details, and artifacts."""

import json
from collections.abc import AsyncIterator

from asgiref.sync import sync_to_async
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render

from agentbox.web.rendering.highlighting import code
from agentbox.web.work.transcript import Transcript, window
from runs.acp.eventlog import EventReader
from works.errors import WrongState
from works.evidence.artifacts import WHY_PRUNED, open_verified
from works.home import WorkFolder
from works.models import ArtifactRef, Attempt

DOCUMENT_BYTES = 256 << 10
LOG_BYTES = 16 << 10
_EVENTS_PRUNED = f"These events were pruned. {WHY_PRUNED}"


def earlier(request: HttpRequest, attempt_id: str, seq: int) -> JsonResponse:
    attempt = get_object_or_404(Attempt, pk=attempt_id)
    start, blocks = window(attempt, upto=seq)
    return JsonResponse({"start": start, "blocks": Transcript(attempt).render(blocks)})


def one_event(request: HttpRequest, attempt_id: str, seq: int) -> HttpResponse:
    """A tool call's input and output, or a prompt."""
    attempt = get_object_or_404(Attempt, pk=attempt_id)
    events = EventReader(attempt.events_path, seq - 1).read(1)
    if attempt.events_pruned:
        return render(request, "work/artifact.html", {"fault": _EVENTS_PRUNED, "is_pruned": True})
    if not events:
        raise Http404("The Attempt has no such event.")
    detail = events[0].get("detail", "")
    if detail.startswith("--- "):
        detail = code(detail.replace(f"{WorkFolder.of(attempt.work_id).tree}/", ""), "diff")
    elif detail:
        detail = code(detail, "text")
    return render(request, "work/event.html", {"event": events[0], "detail": detail})


def all_events(request: HttpRequest, attempt_id: str) -> HttpResponseBase:
    attempt = get_object_or_404(Attempt, pk=attempt_id)
    if attempt.events_pruned:
        return render(None, "error.html", {"detail": _EVENTS_PRUNED}, status=410)
    reader = EventReader(attempt.events_path, 0)

    def page() -> str:
        return "".join(f"{json.dumps(event)}\n" for event in reader.read(5000))

    async def lines() -> AsyncIterator[str]:
        while text := await sync_to_async(page)():
            yield text

    download = {"Content-Disposition": f'attachment; filename="events-{attempt_id}.jsonl"'}
    return StreamingHttpResponse(lines(), content_type="application/jsonl", headers=download)


def artifact(request: HttpRequest, artifact_id: str) -> HttpResponse:
    """The beginning of a document, or the end of a log."""
    record = get_object_or_404(ArtifactRef, pk=artifact_id)
    is_document = record.media_type == "text/markdown"
    size = DOCUMENT_BYTES if is_document else LOG_BYTES
    context = {"artifact": record, "is_document": is_document, "is_cut": record.size > size}
    try:
        with open_verified(record) as file:
            file.seek(0 if is_document else max(0, record.size - size))
            context["text"] = file.read(size).decode(errors="replace")
    except WrongState as error:
        context |= {"fault": error.detail, "is_pruned": error.code == "pruned"}
    return render(request, "work/artifact.html", context)
