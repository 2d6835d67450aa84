"""The form for a Profile."""

import shlex
from typing import Any

from django import forms

from agentbox.web.forms.editing import RecordForm
from agentbox.web.forms.fields import CODE, Lines, Text, Variables, count, line
from runs.harnesses import HARNESSES
from works.models import Profile


class ProfileForm(RecordForm):
    name = line(help_text="What Works call it.", autocomplete="off")
    harness = forms.ChoiceField(
        label="Agent", choices=lambda: [(each.name, each.title or each.label) for each in HARNESSES.values()]
    )
    command = line(
        help_text="Starts another agent, or your own copy of this one.", placeholder="my-agent --acp", **CODE
    )
    model = line(help_text="Some agents need one. The others have a default.", list="models", **CODE)
    api_key_env = line("Key variable", "Its name, not the key. Empty uses the agent's own sign-in.", **CODE)
    base_url = line("Endpoint", "Only if you don't use the agent's default provider.", **CODE)
    max_agents = count(
        "Agents at once", "Counted across its account. By default 2, or no limit for a custom agent.", initial=None
    )
    account = line(help_text="Profiles of one account share a sign-in and a quota.")
    instructions = Text(help_text="Put before every prompt.")
    env = Variables("Variables")
    skills = Lines(help_text="Folders with a SKILL.md, one a line.", rows=2, **CODE)
    read_paths = Lines("Extra readable paths", "One a line.", rows=2, **CODE)
    layout = {
        "": "harness:half name:half command model api_key_env:half base_url:half",
        "More options": "max_agents:half account:half instructions env skills:half read_paths:half",
    }

    def __init__(self, data: Any, profile: Profile | None = None, **initial: str) -> None:
        stored = {name: getattr(profile, name) for name in self.base_fields} if profile else {}
        super().__init__(data, initial=initial or stored | {"command": shlex.join(stored.get("command", []))})
        self.is_stored = profile is not None
        if profile:
            del self.fields["name"], self.fields["harness"]

    def clean_command(self) -> list[str]:
        try:
            return shlex.split(self.cleaned_data["command"])
        except ValueError as error:
            raise forms.ValidationError(f"{error}. Write it as you would in a shell.") from error
