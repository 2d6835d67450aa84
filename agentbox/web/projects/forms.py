"""The forms for a Project, a check and a further review."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django import forms
from pydantic.fields import FieldInfo

from agentbox.onboarding.detect_commands import Suggestion, named_after_commands, suggest_for
from agentbox.web.forms.comparing import review_fields
from agentbox.web.forms.editing import RecordForm
from agentbox.web.forms.fields import CODE, LayoutForm, Lines, Minutes, Text, Variables, count, line, switch
from agentbox.web.forms.limits import LimitFields, pop_limits
from agentbox.web.user_records import agent_choices, own_profiles
from runs.sandbox.resources.limits import ResourceLimits
from works import home
from works.config.profiles import require_profiles
from works.config.versions import version_of
from works.errors import AgentBoxError, Invalid
from works.evidence.checks import Check
from works.git.discovery import discover
from works.models import Project
from works.vocabulary import ApprovalPolicy, Role

ROLES = (Role.PLANNER, Role.EXECUTOR, Role.REVIEWER)
_FALLBACKS = "Agents that take over in turn, one a line."
_STRONGER = "They take over after failed rounds, one a line."
# The Roles that have a field for each of a Project's lists of Profiles.
_LISTS = {"fallbacks": ROLES, "escalation": (Role.PLANNER, Role.EXECUTOR)}
_RESOURCES = ("memory_mb", "processes", "disk_mb", "cpus")


class _Repository(LayoutForm):
    path = line("Repository", "The full path of a Git checkout on this machine.", placeholder="~/code/app", **CODE)
    setup_command = Text("Setup command", "Runs in each new worktree, and when a lock file changes.", rows=1, **CODE)
    name = line(help_text="By default, the folder's.")
    target_branch = line(help_text="By default, the one that is checked out.", **CODE)
    copy_files = Lines(
        "Ignored files to copy", "One pattern a line. They are never committed.", rows=2, placeholder=".env", **CODE
    )


class NewProjectForm(_Repository):
    checks = Lines("Checks", "One shell command a line. A Work is done only when all pass.", **CODE)
    layout = {"": "path checks setup_command", "More options": "name:half target_branch:half copy_files"}

    def as_request(self) -> dict[str, Any]:
        suggestion = Suggestion()
        # A bad path is reported later, when the Project is added.
        with suppress(AgentBoxError):
            suggestion = suggest_for(discover(self.cleaned_data["path"]))
        return self.cleaned_data | {"checks": named_after_commands(self.cleaned_data["checks"], suggestion)}


class ProjectForm(_Repository, RecordForm, LimitFields):
    merge_strategy = forms.ChoiceField(
        label="Merge as", choices=[("squash", "One squashed commit"), ("merge", "A merge commit")]
    )
    env = Variables("Variables", "For setup, agents and checks.")
    read_paths = Lines("Extra readable paths", "One a line.", rows=2, **CODE)
    write_paths = Lines("Extra writable paths", "One a line. The usual package caches need no entry.", rows=2, **CODE)
    allowed_domains = Lines(
        "Allowed domains",
        "One a line, such as pypi.org, *.github.com or localhost:5432. Agents, setup and checks then reach only these, "
        "and an agent also its model and MCP servers. Empty leaves the network open.",
        rows=3,
        **CODE,
    )
    planner = forms.ChoiceField(required=False)
    executor = forms.ChoiceField(required=False)
    reviewer = forms.ChoiceField(required=False)
    planner_fallbacks = Lines("Planner's fallbacks", _FALLBACKS, rows=2, **CODE)
    executor_fallbacks = Lines("Executor's fallbacks", _FALLBACKS, rows=2, **CODE)
    reviewer_fallbacks = Lines("Reviewer's fallbacks", _FALLBACKS, rows=2, **CODE)
    approval_policy = forms.ChoiceField(label="Tool calls", choices=ApprovalPolicy.choices)
    resume_after_quota = switch("Resume automatically when a quota resets")
    return_to_preferred = switch("Go back to the first agent when its quota is back")
    planner_escalation = Lines("Stronger Planners", _STRONGER, rows=2, **CODE)
    executor_escalation = Lines("Stronger Executors", _STRONGER, rows=2, **CODE)
    escalate_after = count("Failed rounds", "Before the next stronger agent takes over.", initial=2)
    serialize_overlapping = switch("Let Works that change the same files take turns")
    max_agents = count("Works at once", "Those that run setup, an agent or checks.", initial=2)
    attempt_timeout_s = Minutes("Longest Attempt", "Then it is saved, and waits for a retry.", initial=4 * 3600)
    attempt_silence_s = Minutes("Longest silence", "Then the agent is ended and resumed.", initial=20 * 60)
    stop_stuck_agents = switch("Stop an agent that keeps repeating the same calls")
    setup_timeout_s = Minutes("Longest setup", initial=30 * 60)
    memory_mb = forms.IntegerField(
        label="Memory in MB", help_text="With its files in /tmp.", required=False, min_value=16, max_value=10**8
    )
    processes = forms.IntegerField(label="Processes at once", required=False, min_value=1, max_value=10**6)
    disk_mb = forms.IntegerField(
        label="Disk growth in MB", help_text="What one run may add.", required=False, min_value=1, max_value=10**9
    )
    cpus = forms.FloatField(
        label="CPU cores", help_text="This only slows a run.", required=False, min_value=0.01, max_value=4096
    )
    format_command = Text("Format command", "Runs on the Executor's changes before they are committed.", rows=1, **CODE)
    preview_command = Text("Preview command", "For the Run button. It should listen on $AGENTBOX_PORT.", rows=1, **CODE)
    teardown_command = Text(
        "Teardown command", "Undoes setup, as in: dropdb --if-exists app_$AGENTBOX_WORK_ID", rows=1, **CODE
    )
    sockets = Lines("Sockets", "One a line, such as /run/postgresql.", rows=2, **CODE)
    exclusive = Lines("Exclusive resources", "Names of what only one Job may use at a time.", rows=2, **CODE)
    build_paths = Lines("More build folders", "Where a Reviewer may build, from the root.", rows=2, **CODE)
    test_paths = Lines("Test files", "Patterns as in .gitignore. Empty finds them by the usual names.", rows=2, **CODE)
    base_on_remote = switch("Start from origin's branch, and merge by pull request")
    resolve_conflicts = switch("Send merge conflicts to the Executor automatically")
    publish_command = Text("Publish command", "Runs when you authorise publishing a release.", rows=1, **CODE)
    publish_env = Variables("Variables for publishing", "No agent and no check gets them.")
    layout = {
        "": "path name:third target_branch:third merge_strategy:third setup_command",
        "Formatting, previews and merging": "format_command preview_command base_on_remote resolve_conflicts",
        "Services": "sockets:half exclusive:half teardown_command",
        "Agents": "planner:third executor:third reviewer:third planner_fallbacks:third "
        "executor_fallbacks:third reviewer_fallbacks:third planner_escalation:third executor_escalation:third "
        "escalate_after:third approval_policy resume_after_quota return_to_preferred",
        "Budget for any 24 hours": "cost_usd:third tokens:third agent_minutes:third",
        "Limits": "max_agents:half setup_timeout_s:half attempt_timeout_s:half attempt_silence_s:half "
        "stop_stuck_agents serialize_overlapping",
        "Resources for each agent and command": " ".join(f"{name}:half" for name in _RESOURCES),
        "Environment": "env copy_files read_paths:half write_paths:half build_paths:half test_paths:half",
        "Network": "allowed_domains",
        "Releases": "publish_command publish_env",
    }

    def __init__(self, data: Any, project: Project) -> None:
        initial = {name: getattr(project, name) for name in self.base_fields if hasattr(project, name)}
        for field, roles in _LISTS.items():
            initial |= {f"{role}_{field}": getattr(project, field).get(role, []) for role in roles}
        initial |= project.daily_limits | project.resources
        initial |= project.bindings | {"path": f"{project.path}/{project.subpath}".rstrip("/")}
        super().__init__(data, initial=initial)
        self.project = project
        names = {*own_profiles().values_list("name", flat=True), *project.bindings.values()}
        for role in ROLES:
            self.offer(role, [("", "No default"), *((name, name) for name in sorted(names))])
        for name in ("name", "target_branch"):
            self.fields[name].help_text = ""
        for name, default in asdict(ResourceLimits.defaults(home.root())).items():
            self.fields[name].widget.attrs["placeholder"] = f"{default} on this machine" if default else "All"

    def clean(self) -> None:
        super().clean()
        for name in (f"{role}_{field}" for field, roles in _LISTS.items() for role in roles):
            try:
                require_profiles(name, self.cleaned_data.get(name, []))
            except Invalid as error:
                self.add_error(name, error.detail)

    def as_request(self) -> dict[str, Any]:
        """The changed fields only, so that a Project whose repository is missing can still be configured."""
        typed = dict(self.cleaned_data)
        bindings = self.project.bindings | {role.value: typed.pop(role) for role in ROLES}
        lists = {
            field: getattr(self.project, field) | {role.value: typed.pop(f"{role}_{field}") for role in roles}
            for field, roles in _LISTS.items()
        }
        limits = pop_limits(typed)
        resources = {name: limit for name in _RESOURCES if (limit := typed.pop(name)) is not None}
        changed = {name: value for name, value in typed.items() if value != self.initial[name]}
        return changed | {
            "bindings": {role: name for role, name in bindings.items() if name},
            **{field: {role: names for role, names in each.items() if names} for field, each in lists.items()},
            "daily_limits": limits,
            "resources": resources,
            "version": version_of(self.project),
        }


def _check_field(declared: FieldInfo) -> forms.Field:
    setting = declared.metadata[0]
    if setting.choices:
        return forms.ChoiceField(label=setting.label, choices=list(setting.choices.items()))
    if setting.is_seconds:
        return Minutes(setting.label, initial=declared.default)
    if declared.annotation is int:
        return forms.IntegerField(label=setting.label, help_text=setting.help_text, required=False, min_value=0)
    if declared.annotation is bool:
        return switch(setting.label)
    if declared.annotation is not str:
        return Lines(setting.label, setting.help_text, rows=2, **CODE)
    if setting.limit > 1000:
        return Text(setting.label, setting.help_text, rows=2, **CODE)
    return line(setting.label, setting.help_text)


class CheckForm(RecordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_stored = bool(self.initial)
        self.fields = {name: _check_field(declared) for name, declared in Check.model_fields.items()}
        narrow = [name for name, field in self.fields.items() if isinstance(field, forms.ChoiceField | Minutes)]
        self.layout = {"": " ".join(f"{name}:third" if name in narrow else name for name in self.fields)}


class ReviewForm(RecordForm):
    layout = {"": "name:half profile:half instructions"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_stored = bool(self.initial)
        self.fields = review_fields()
        self.offer("profile", agent_choices())
