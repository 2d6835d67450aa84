"""An Attempt's Explain page."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from agentbox.admin import values
from agentbox.admin.read_only import ReadOnlyAdmin
from agentbox.audit import provenance
from agentbox.audit.causes import chain_of, who_answered
from agentbox.status.capabilities import capability_rows
from agentbox.status.usage import total_of
from runs.acp.eventlog import all_events
from works.evidence import artifacts
from works.models import Attempt


class AttemptAdmin(ReadOnlyAdmin):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.explain_view)
        return [path("<str:object_id>/explain/", view, name="explain"), *super().get_urls()]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [*self.list_display, "explain_link"]

    @admin.display(description="why")
    def explain_link(self, attempt: Attempt) -> str:
        return format_html('<a href="{}">Explain</a>', reverse("admin:explain", args=[attempt.id]))

    def explain_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        attempt: Attempt = self.find(request, object_id)
        stored = list(attempt.artifacts.order_by("created_at"))
        prompt = next(artifact for artifact in stored if artifact.kind == artifacts.Kind.PROMPT)
        context = {
            "opts": self.opts,
            "attempt": attempt,
            "usage": total_of([attempt.usage]),
            "previous": self.masked(request, attempt.input_handoff.from_attempt),
            "following": attempt.work.attempts.filter(number=attempt.number + 1).first(),
            "chain": [(link, values.address_of(link.record)) for link in chain_of(attempt)],
            "differences": [
                (each.setting, values.as_short_text(each.before), values.as_short_text(each.now))
                for each in provenance.differences(attempt)
            ],
            "settings": [(name, values.as_text(value)) for name, value in provenance.settings_of(attempt).items()],
            "capabilities": capability_rows(attempt.resolution["capabilities"]),
            "prompt": artifacts.read_text(prompt),
            "later_prompts": _later_prompts(attempt),
            "approvals": [(each, who_answered(each)) for each in attempt.approvals.order_by("created_at")],
            "artifacts": [(artifact, artifacts.is_broken(artifact)) for artifact in stored],
        }
        return render(request, "admin/explain.html", context)


def _later_prompts(attempt: Attempt) -> list[str]:
    """The prompts that the agent got after the first prompt. Only the Attempt's event log holds them."""
    return [event["text"] for event in all_events(attempt.events_path) if event["type"] == "prompt"]
