"""Turns a request for a record into its action, for the API and the pages alike.

Each function checks the request and returns the action that stores it, so that Git is asked before the transaction.
"""

import copy
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction

from agentbox.inputs.coordination import AuthorizeInput, ReleaseInput, RequireInput
from agentbox.inputs.fields import NO_OBJECTIVE, Input, validated
from agentbox.inputs.projects import ProfileInput, ProjectInput
from agentbox.inputs.schedules import ScheduleInput, TemplateInput
from agentbox.inputs.works import ComparisonInput, WorkInput
from runs.actions import create_work
from runs.actions.checks.commands import request_survey, surveys_of
from runs.actions.comparisons import create_comparison
from runs.github.issues import read_issue
from runs.harnesses import HARNESSES
from runs.models import Job, Release
from runs.releases import actions as releases
from runs.releases.conditions import read_git_facts
from schedules.actions import add_schedule, change_schedule
from schedules.models import Schedule
from schedules.ticker import tip_of
from works.actor import Actor
from works.config.profiles import add_profile, change_profile
from works.config.projects import add_project, change_project
from works.config.templates import save_template
from works.config.versions import at_version
from works.errors import EnvironmentFault, Invalid
from works.git.discovery import discover
from works.models import Comparison, Profile, Project, Template, Work
from works.planning.create import verify_revisions
from works.vocabulary import Phase
from works.workflows.definitions import DEFAULT_WORKFLOW, WORKFLOWS

RELEASE_ACTIONS: dict[str, tuple[Callable[..., Job | None], type[Input]]] = {
    "authorize": (releases.authorize, AuthorizeInput),
    "require": (releases.require_works, RequireInput),
    "recheck": (releases.recheck, Input),
}


def project_action(data: Any, actor: Actor, project: Project | None = None) -> Callable[[], Project]:
    actor.require_owner("change Projects")
    fields = validated(ProjectInput, data, partial=project is not None)
    path, target = fields.pop("path", ""), fields.pop("target_branch", "")
    # A Project's health rests on its last trial, which a new setup command outdates.
    outdated = project and fields.get("setup_command", project.setup_command) != project.setup_command
    try_checks = fields.pop("try_checks", project is None or bool(outdated and surveys_of(project).exists()))
    version = fields.pop("version", "")
    if project is None:
        return partial(_store, partial(add_project, checkout=discover(path, target), **fields), try_checks, actor)
    checkout = (
        discover(path or str(Path(project.path, project.subpath)), target or project.target_branch)
        if path or target
        else None
    )
    change = partial(change_project, project=project, checkout=checkout, **fields)
    return at_version(project, version, partial(_store, change, try_checks, actor))


@transaction.atomic
def _store(save: Callable[..., Project], try_checks: bool, actor: Actor) -> Project:
    project = save(actor=actor)
    if try_checks:
        request_survey(project=project, actor=actor)
    return project


def template_action(data: Any, actor: Actor, template: Template | None = None) -> Callable[[], Template]:
    actor.require_owner("change templates")
    fields = validated(TemplateInput, data, partial=template is not None)
    return partial(save_template, template=template, actor=actor, **fields)


def profile_action(data: Any, actor: Actor, profile: Profile | None = None) -> Callable[[], Profile]:
    actor.require_owner("change Profiles")
    fields = validated(ProfileInput, data, partial=profile is not None)
    version = fields.pop("version", "")
    result = copy.copy(profile) if profile else Profile()
    for name, value in fields.items():
        setattr(result, name, value)
    HARNESSES[result.harness].validate(result)
    act = partial(change_profile, profile=profile) if profile else add_profile
    return at_version(profile, version, partial(act, actor=actor, **fields))


def work_action(data: Any, actor: Actor) -> Callable[[], Work]:
    return partial(create_work, actor=actor, **_work_fields(validated(WorkInput, data), actor))


def comparison_action(data: Any, actor: Actor) -> Callable[[], Comparison]:
    return partial(create_comparison, actor=actor, **_work_fields(validated(ComparisonInput, data), actor))


def _work_fields(fields: dict[str, Any], actor: Actor) -> dict[str, Any]:
    wants_plan = fields.get("plan_approval")
    if name := fields.pop("template", ""):
        saved = _from_template(name, is_imported="issue" in fields)
        by_key = {
            key: saved[key] | fields[key]
            for key in ("bindings", "fallbacks", "escalation", "limits", "env")
            if key in saved.keys() & fields
        }
        fields = saved | fields | by_key
    if wants_plan and Phase.PLAN not in WORKFLOWS[workflow := fields.get("workflow", DEFAULT_WORKFLOW)].phases:
        problem = f"The workflow “{WORKFLOWS[workflow].label}” makes no plan to accept."
        raise Invalid("plan_approval", f"{problem} Choose one that plans, or turn this off.")
    verify_revisions(fields["project"], base=fields.get("base", ""), target_branch=fields.get("target_branch", ""))
    if reference := fields.pop("issue", ""):
        fields |= _from_issue(reference, fields, actor)
    elif not fields.get("objective"):
        raise Invalid("objective", NO_OBJECTIVE)
    return fields


def _from_template(name: str, *, is_imported: bool) -> dict[str, Any]:
    template = Template.objects.filter(name=name).first() or Template.objects.filter(pk=name).first()
    if template is None:
        raise Invalid("template", f"There is no template named {name}.")
    return {
        key: value for key, value in template.work.items() if not (is_imported and key in ("objective", "criteria"))
    }


def _from_issue(reference: str, fields: dict[str, Any], actor: Actor) -> dict[str, Any]:
    if {"objective", "criteria"} & {name for name, value in fields.items() if value}:
        raise Invalid("issue", "The issue gives the objective and the criteria. Leave those out, or amend them later.")
    if "://" in reference:
        # The user's GitHub sign-in can read other repositories than this Project's.
        actor.require_owner("import an issue by its address, only by its number")
    try:
        issue = read_issue(fields["project"], re.split(r"(?<=\d)[?#]", reference)[0].strip("#/"))
    except EnvironmentFault as error:
        raise Invalid("issue", error.detail) from error
    return {**asdict(issue.task), "issue": issue.record, "task_ref": fields.get("task_ref") or issue.url}


def release_action(data: Any, actor: Actor) -> Callable[[], Release]:
    actor.require_owner("make releases")
    fields = validated(ReleaseInput, data)
    releases.verify_name(fields["project"].repository_at_a_glance, fields["name"])
    return partial(
        releases.create_release, facts=read_git_facts(fields["project"], fields["name"]), actor=actor, **fields
    )


def release_step_action(name: str, release: Release, data: Any, actor: Actor) -> Callable[[], Job | None]:
    """Prepare an action on a release. `name` is the route's last segment."""
    if name == "abandon":
        validated(Input, data)
        return partial(releases.abandon, release=release, actor=actor)
    act, shape = RELEASE_ACTIONS[name]
    fields = validated(shape, data)
    return partial(act, release=release, facts=read_git_facts(release.project, release.name), actor=actor, **fields)


def schedule_action(data: Any, actor: Actor, schedule: Schedule | None = None) -> Callable[[], Schedule]:
    actor.require_owner("change Schedules")
    fields = validated(ScheduleInput, data, partial=schedule is not None)
    project, work = (schedule.project, schedule.work) if schedule else (fields["project"], {})
    tip, problem = tip_of(Schedule(project=project, work=fields.get("work", work)))
    if problem and fields.get("work", {}).get("target_branch"):
        raise Invalid("work", f"target_branch: {problem}")
    act = partial(change_schedule, schedule=schedule) if schedule else add_schedule
    version = fields.pop("version", "")
    return at_version(schedule, version, partial(act, tip=tip, actor=actor, **fields))
