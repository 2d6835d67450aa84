"""The pages' forms. They only turn what was typed into the API's request, which is validated as any other."""

import re
import shlex
from typing import Any

from django import forms

from runs.harnesses import HARNESSES
from works.models import Profile, Project
from works.vocabulary import ApprovalPolicy, Role
from works.workflow import WORKFLOWS


def line(label: str = "", help_text: str = "", **attrs: Any) -> forms.CharField:
    return forms.CharField(label=label or None, help_text=help_text, required=False, widget=forms.TextInput(attrs))


class Text(forms.CharField):
    def __init__(self, label: str = "", help_text: str = "", *, rows: int = 3, **attrs: Any) -> None:
        super().__init__(
            label=label or None, help_text=help_text, required=False, widget=forms.Textarea({"rows": rows, **attrs})
        )

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Text):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [entry.strip() for entry in super().to_python(value).split("\n") if entry.strip()]


class Page(forms.Form):
    # The fields that fold away.
    advanced: tuple[str, ...] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    @property
    def advanced_has_errors(self) -> bool:
        return any(name in self.errors for name in self.advanced)


class ProjectForm(Page):
    path = line("Repository", "The full path of a Git checkout on this machine.", placeholder="~/code/my-project")
    checks = Lines("Checks", "One shell command a line. A Work is done only when all pass.", placeholder="pytest")
    setup_command = Text("Setup command", "Runs once in each new worktree.", rows=1, placeholder="npm ci")
    name = line()
    target_branch = line(help_text="By default, the branch that is checked out.")
    copy_files = Lines(
        "Ignored files to copy", "One pattern a line. They are never committed.", rows=2, placeholder=".env"
    )
    advanced = ("name", "target_branch", "copy_files")

    @staticmethod
    def initial_for(project: Project) -> dict[str, Any]:
        plain = {name: getattr(project, name) for name in ("setup_command", "name", "target_branch", "copy_files")}
        commands = [check["command"] for check in project.checks if "\n" not in check["command"]]
        return plain | {"path": f"{project.path}/{project.subpath}".rstrip("/"), "checks": commands}

    def as_request(self, project: Project | None) -> dict[str, Any]:
        """A check that the form can't show whole, or whose line is unchanged, keeps its settings."""
        known = {check["command"]: check for check in project.checks} if project else {}
        commands = dict.fromkeys([*self.cleaned_data["checks"], *(command for command in known if "\n" in command)])
        checks = [
            known.get(command)
            or {"name": command if len(command) <= 100 else f"{command[:90]}... {index}", "command": command}
            for index, command in enumerate(commands, 1)
        ]
        return self.cleaned_data | {"checks": checks}


class ProfileForm(Page):
    name = line(placeholder="claude")
    harness = forms.ChoiceField(
        label="Agent", choices=[(h.name, h.label if h.package else "Another ACP agent") for h in HARNESSES.values()]
    )
    api_key_env = line(
        "Key variable",
        "Its name, not the key. Leave it empty to use the agent's own sign-in.",
        placeholder="ANTHROPIC_API_KEY",
    )
    model = line(help_text="Hermes and OpenCode need one. The others have a default.")
    base_url = line("Endpoint", "Only for another provider than the agent's own.")
    command = line(help_text="Starts another ACP agent, or your own copy of this one.")
    instructions = Text(help_text="Put before every prompt.")
    read_paths = Lines("Extra readable paths", "One a line.", rows=2)
    advanced = ("command", "instructions", "read_paths")

    @classmethod
    def initial_for(cls, profile: Profile) -> dict[str, Any]:
        return {name: getattr(profile, name) for name in cls.base_fields} | {"command": shlex.join(profile.command)}

    def clean_command(self) -> list[str]:
        try:
            return shlex.split(self.cleaned_data["command"])
        except ValueError as error:
            raise forms.ValidationError(f"{error}. Write it as you would in a shell.") from error


class WorkForm(Page):
    objective = Text(rows=5, autofocus=True, placeholder="What should be true when this is done?")
    criteria = Lines("Acceptance criteria", "One a line. The Reviewer judges by these and adds none.")
    project = forms.ChoiceField()
    workflow = forms.ChoiceField(choices=[(name, table.label) for name, table in WORKFLOWS.items()])
    agent = forms.ChoiceField(required=False)
    planner = forms.ChoiceField(required=False)
    executor = forms.ChoiceField(required=False)
    reviewer = forms.ChoiceField(required=False)
    fallback = forms.ChoiceField(
        required=False, help_text="Takes over by itself when an agent fails or runs out of quota."
    )
    approval_policy = forms.ChoiceField(
        label="Tool calls", required=False, choices=[("", "The Project's policy"), *ApprovalPolicy.choices]
    )
    allowed_paths = Lines(help_text="One pattern a line. Empty allows the whole repository.", rows=2)
    plan_approval = forms.BooleanField(label="Wait for me to accept the plan", required=False)
    merge_when_green = forms.BooleanField(label="Merge it once checks and review have passed", required=False)
    resume_after_quota = forms.BooleanField(label="Go on by itself when a quota is back", required=False)
    advanced = (
        "planner",
        "executor",
        "reviewer",
        "fallback",
        "approval_policy",
        "allowed_paths",
        "plan_approval",
        "merge_when_green",
        "resume_after_quota",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        projects = list(Project.objects.filter(removed_at=None).order_by("name"))
        profiles = [(name, name) for name in Profile.objects.order_by("name").values_list("name", flat=True)]
        has_defaults = any(project.bindings for project in projects)
        choices = {
            "project": [(project.id, f"{project.name} ({project.target_branch})") for project in projects],
            "agent": [("", "The Project's defaults"), *profiles] if has_defaults else profiles,
            "fallback": [("", "The Project's, if any"), *profiles],
            **{role: [("", "The agent above"), *profiles] for role in ("planner", "executor", "reviewer")},
        }
        for name, options in choices.items():
            self.fields[name].choices = options  # type: ignore[attr-defined]

    def as_request(self) -> dict[str, Any]:
        typed = dict(self.cleaned_data)
        agent, fallback = typed.pop("agent"), typed.pop("fallback")
        bindings = {role: profile for role in Role.values if (profile := typed.pop(role, "") or agent)}
        # A list pasted from Markdown brings its bullets and boxes along.
        criteria = [re.sub(r"^([-*+•]|\d+[.)])\s+(\[[ xX]\]\s+)?", "", criterion) for criterion in typed["criteria"]]
        return {name: value for name, value in typed.items() if value} | {
            "criteria": criteria,
            "bindings": bindings,
            "fallbacks": {role: [fallback] for role in Role.values if fallback},
        }
