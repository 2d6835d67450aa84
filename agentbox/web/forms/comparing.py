"""The form fields for the Executors to compare, and for a further review."""

from typing import Any

from django import forms

from agentbox.web.forms.fields import LayoutForm, Text, line


class CompareFields(LayoutForm):
    executors = forms.MultipleChoiceField(
        label="Executors",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick two to five. Each gets the same base and plan, and you choose among the results.",
    )
    judge = forms.ChoiceField(required=False, help_text="Reads their diffs without the names, and recommends one.")

    def offer_agents(self, agents: list[tuple[str, str]]) -> None:
        self.offer("executors", agents)
        self.offer("judge", [("", "None"), *agents])


def review_fields(prefix: str = "") -> dict[str, Any]:
    return {
        f"{prefix}name": line("Subject", "Such as security. This review must approve too.", autocomplete="off"),
        f"{prefix}profile": forms.ChoiceField(label="Its agent", required=False),
        f"{prefix}instructions": Text("Its instructions", "What it is to look for.", rows=3),
    }
