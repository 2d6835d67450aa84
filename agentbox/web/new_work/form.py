"""The form for a new Work."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict
from django.urls import reverse

from agentbox.inputs.schedules import SavedWorkInput
from agentbox.text import unmistakable
from agentbox.web.forms.comparing import CompareFields, review_fields
from agentbox.web.forms.fields import CODE, Criteria, Lines, Text, count, line, live_hint_from, switch
from agentbox.web.forms.limits import LimitFields, pop_limits
from agentbox.web.forms.uploads import files_field
from agentbox.web.user_records import active_projects, agent_choices, own_projects
from works.models import Portfolio, Project, Template, Work
from works.vocabulary import ApprovalPolicy, Role, Status
from works.workflows.definitions import WORKFLOWS

PRIORITIES = ("P0, an outage", "P1, the usual", "P2, a follow-up", "P3, upkeep", "P4, when idle")
OFFERED_DEPENDENCIES = 50
_FROM_LINK = ("objective", "project", "workflow", "portfolio", "supersedes")


class WorkForm(CompareFields, LimitFields):
    objective = Text(rows=6, autofocus=True, placeholder="What should be true when this is done?")
    criteria = Criteria("One a line. The Reviewer judges by these and adds none.")
    attachments = files_field("Images and files", "You can also paste an image into the objective.")
    project = forms.ChoiceField()
    workflow = forms.ChoiceField(choices=[(name, table.label) for name, table in WORKFLOWS.items()])
    agent = forms.ChoiceField(required=False)

    planner = forms.ChoiceField(required=False)
    executor = forms.ChoiceField(required=False)
    reviewer = forms.ChoiceField(required=False)
    fallback = forms.ChoiceField(required=False, help_text="Takes over when an agent fails or runs out of quota.")
    stronger = forms.ChoiceField(label="Stronger Executor", required=False, help_text="Takes over after failed rounds.")
    approval_policy = forms.ChoiceField(
        label="Tool calls", required=False, choices=[("", "The Project's policy"), *ApprovalPolicy.choices]
    )
    plan_approval = switch("Wait for me to accept the plan")
    merge_when_green = switch("Merge it once checks and review have passed")
    resume_after_quota = switch("Resume automatically when a quota resets")
    return_to_preferred = switch("Go back to the first agent when its quota is back")

    priority = forms.TypedChoiceField(choices=list(enumerate(PRIORITIES)), coerce=int, initial=1)
    portfolio = forms.ChoiceField(required=False)
    depends_on = forms.MultipleChoiceField(
        label="Starts after these are merged", required=False, widget=forms.CheckboxSelectMultiple
    )
    serialize_overlapping = switch("Wait for Works that change the same files")
    resolve_conflicts = switch("Send merge conflicts to the Executor automatically")
    template = forms.CharField(required=False, widget=forms.HiddenInput)
    save_as = line(
        "Save these fields as a template", "Its name. It replaces any template of that name.", autocomplete="off"
    )
    supersedes = forms.CharField(required=False, widget=forms.HiddenInput)

    issue = line("GitHub issue", "Its number or address, in place of an objective and criteria.", autocomplete="off")
    task_ref = line("Task reference", "The ticket's id or address.", autocomplete="off")
    base = line("Start from", "A branch, tag or commit. By default, the target.", **CODE)
    target_branch = line("Merge into", "By default, the Project's branch.", **CODE)
    max_rounds = count("Maximum rounds", "Then it waits for you.", initial=5)
    allowed_paths = Lines(help_text="One pattern a line. Empty allows the whole repository.", rows=2, **CODE)

    layout = {
        "": "objective criteria project:quarter workflow:half agent:quarter",
        "Attachments, issue and template": "attachments issue:half save_as:half",
        "Agents and approvals": "planner:third executor:third reviewer:third fallback:third stronger:third "
        "approval_policy:third "
        "plan_approval merge_when_green resume_after_quota return_to_preferred "
        "cost_usd:third tokens:third agent_minutes:third",
        "Several agents": "executors judge:half review_name:half review_profile:half review_instructions",
        "Priority and dependencies": "priority:half portfolio:half depends_on serialize_overlapping resolve_conflicts",
        "Ticket, branches and scope": "task_ref base:third target_branch:third max_rounds:third allowed_paths",
    }

    def __init__(self, data: QueryDict | None, link: QueryDict) -> None:
        """`link` is the page's query, which may fill in some fields."""
        given: dict[str, Any] = {name: link[name] for name in _FROM_LINK if link.get(name)}
        given |= {"depends_on": link.getlist("depends_on")} if link.get("depends_on") else {}
        self.superseded = Work.objects.filter(pk=(data or link).get("supersedes", "")).first()
        self.saved = Template.objects.filter(pk=(data or link).get("template", "")).first()
        super().__init__(data, initial=self._last_used() | self._from_superseded() | self._from_template() | given)
        self.expanded = {"portfolio", "depends_on"} & set(given)
        self.fields["task_ref"].widget.attrs |= live_hint_from(reverse("same-task"))

        projects = list(active_projects())
        profiles = agent_choices()
        if profiles[1:]:
            self.fields |= review_fields("review_")
            self.fields["review_name"].label = "A further review"
            self.offer("review_profile", profiles)
            self.offer_agents(profiles)
        else:
            del self.fields["executors"], self.fields["judge"]
        self.has_agents = bool(profiles)
        self.offer("project", [(p.id, unmistakable(f"{p.name} ({p.target_branch})")) for p in projects])
        with_agents = [project.id for project in projects if project.bindings]
        self.fields["project"].widget.attrs["data-with-agents"] = " ".join(with_agents)
        if self.initial.get("project") in with_agents:
            self.initial["agent"] = ""
        defaults = [("", "The Project's defaults")] if with_agents else []
        self.offer("agent", [*defaults, *profiles] or [("", "None yet")])
        for name in ("fallback", "stronger"):
            self.offer(name, [("", "The Project's, if any"), *profiles])
        for role in (Role.PLANNER, Role.EXECUTOR, Role.REVIEWER):
            self.offer(role, [("", "The agent above"), *profiles])
        portfolios = [(p.id, unmistakable(p.name)) for p in Portfolio.objects.order_by("-created_at")]
        self.offer("portfolio", [("", "None"), *portfolios])
        self.offer("depends_on", dependencies := self._dependencies())
        for name, choices in (("portfolio", portfolios), ("depends_on", dependencies)):
            if not choices:
                del self.fields[name]

    @staticmethod
    def _last_used() -> dict[str, Any]:
        last = (
            Work.objects.exclude(project__in=Project.objects.exclude(pk__in=own_projects()))
            .order_by("created_at")
            .last()
        )
        if last is None:
            return {"project": own_projects().values_list("id", flat=True).first()}
        binding = last.bindings.order_by("role").first()
        return {"project": last.project_id, "agent": binding.profile if binding else ""}

    def _from_superseded(self) -> dict[str, Any]:
        if not (old := self.superseded):
            return {}
        same = {name: getattr(old, name) for name in ("objective", "criteria", "workflow", "task_ref", "priority")}
        return same | {"project": old.project_id, "portfolio": old.portfolio_id}

    def _from_template(self) -> dict[str, Any]:
        if self.saved is None:
            return {}
        fields = self.saved.work
        fallback = next((names[0] for names in fields.get("fallbacks", {}).values() if names), "")
        stronger = next(iter(fields.get("escalation", {}).get(Role.EXECUTOR, [])), "")
        shown = {**fields, **fields.get("bindings", {}), **fields.get("limits", {})}
        shown |= {f"review_{name}": value for review in fields.get("reviews", [])[:1] for name, value in review.items()}
        return shown | {"fallback": fallback, "stronger": stronger, "template": self.saved.id}

    def _dependencies(self) -> list[tuple[str, str]]:
        """The Works to offer as dependencies. Chosen ones stay, even if they were merged since the page loaded."""
        unmerged = Work.objects.filter(merged_sha="", project__removed_at=None).exclude(status=Status.CANCELLED)
        newest = unmerged.order_by("-created_at").values("pk")[:OFFERED_DEPENDENCIES]
        chosen = self["depends_on"].value() or []
        works = Work.objects.filter(Q(pk__in=newest) | Q(pk__in=chosen)).select_related("project")
        return [
            (work.id, unmistakable(f"{work.title} ({work.project.name})"))
            for work in works.order_by("-created_at")
            if work.id in chosen or not (work.is_delivered or work == self.superseded)
        ]

    def clean(self) -> None:
        super().clean()
        typed = self.cleaned_data
        if typed.get("judge") and not typed.get("executors"):
            self.add_error("executors", "A judge needs candidates. Tick at least two, or choose no judge.")
        if typed.get("review_instructions") and not typed.get("review_name"):
            self.add_error("review_name", "Name the review's subject, or remove its instructions.")

    def as_request(self) -> dict[str, Any]:
        """The API request for the new Work. Values that the form has no field for come from its template."""
        typed: dict[str, Any] = {
            name: value for name, value in self.cleaned_data.items() if name not in ("template", "save_as")
        }
        unshown: dict[str, Any] = {
            name: value for name, value in (self.saved.work if self.saved else {}).items() if name not in typed
        }
        agent, fallback = typed.pop("agent"), typed.pop("fallback")
        stronger, limits, escalation = typed.pop("stronger"), pop_limits(typed), dict(unshown.get("escalation", {}))
        # The form shows only the first of a template's stronger Executors.
        saved = escalation.pop(Role.EXECUTOR, [])
        escalation |= {Role.EXECUTOR.value: saved if saved[:1] == [stronger] else [stronger]} if stronger else {}
        if "review_name" in typed:
            # Of a template's further reviews too, the form shows only the first.
            review = {name: typed.pop(f"review_{name}") for name in review_fields()}
            unshown["reviews"] = [*([review] if review["name"] else []), *unshown.get("reviews", [])[1:]]
        bindings = {role: profile for role in Role.values if (profile := typed.pop(role, "") or agent)}
        return (
            unshown
            | {name: value for name, value in typed.items() if value}
            | {
                "criteria": typed["criteria"],
                "priority": typed["priority"],
                "bindings": bindings,
                "fallbacks": {role: [fallback] for role in Role.values if fallback},
                "escalation": escalation,
                "limits": limits,
                "start": "draft" not in self.data,
            }
        )

    def as_template(self) -> dict[str, Any] | None:
        kept = {name: value for name, value in self.as_request().items() if name in SavedWorkInput().fields}
        kept.pop("task_ref", None)
        return {"name": self.cleaned_data["save_as"], "work": kept} if self.cleaned_data["save_as"] else None
