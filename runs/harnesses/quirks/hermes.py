"""Hermes asks for permission through our plugin, and keeps the sign-ins of all its providers in one file."""

import json
from typing import Any

from django.utils import timezone

from runs.acp.tools import ToolCall, own_tools
from runs.acp.turn import Turn
from runs.failures import Failure
from runs.failures.classify import provider_failure
from runs.harnesses.base import dig
from runs.harnesses.described import Described
from runs.harnesses.retries import Retry, TurnSoFar, noted_retry
from works.errors import Invalid
from works.models import Profile

_OWN_TOOLS = own_tools("mcp__{server}__{tool}")


class Quirks(Described):
    def add_sign_in(self, stored: Any, new: Any) -> Any:
        by_provider = [name for name in ("providers", "credential_pool") if isinstance(dig(stored, name), dict)]
        return new | {name: stored[name] | (new.get(name) or {}) for name in by_provider}

    def validate(self, profile: Profile) -> None:
        super().validate(profile)
        if not (profile.base_url or profile.options.get("provider")):
            raise Invalid(
                "base_url", "Hermes needs an endpoint, or the name of one of its providers in options.provider."
            )

    def refine_tool_call(self, call: ToolCall, meta: dict[str, Any]) -> None:
        call.own_tool = _OWN_TOOLS.get(call.title, "") if call.kind == "other" else ""
        if call.id.startswith(("perm-check-", "edit-approval-")):
            # A permission request has an id of its own, which no update will ever close.
            call.status = "completed"
        if call.id.startswith("perm-check-") and call.command.endswith("(plugin approval rule)"):
            try:
                asked = json.loads(call.input["description"])
                call.input, tool = asked["input"], asked["tool"]
            except (ValueError, KeyError, TypeError):
                return
            if tool != "terminal":
                call.kind, call.input = "other", {"tool": tool, "input": call.input}
            call.title = call.command or tool

    def pending_retry(self, so_far: TurnSoFar) -> Retry | None:
        return noted_retry(so_far)

    def failure_in(self, turn: Turn) -> Failure | None:
        text = turn.last_words.strip()
        failure = provider_failure(text, timezone.now())
        # Hermes prints every exception like this, but a model's own answer could begin the same way.
        is_exception = text.startswith("Error: ") and "\n" not in text and failure.cause
        return failure if is_exception else super().failure_in(turn)
