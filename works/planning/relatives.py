"""Makes the records of Works that derive from another: the tasks of a split, and further candidates."""

from collections.abc import Mapping
from typing import Any

from works.actor import Actor
from works.evidence.attachments import copy_attachments
from works.evidence.checks import declared_checks
from works.models import Profile, Work
from works.planning.create import draft_work
from works.vocabulary import Role
from works.workflows.definitions import WORKFLOWS

_SHARED = (
    *("project", "priority", "task_ref", "max_rounds", "env", "requires", "accepted_gaps", "withheld", "budget"),
    *("approval_policy", "resume_after_quota", "return_to_preferred", "escalate_after", "portfolio"),
)
_OF_THE_SAME_TASK = (
    *("objective", "criteria", "issue", "workflow", "plan_approval", "allowed_paths", "checks", "fixes"),
    *("limits", "base", "target_branch", "base_on_remote", "resolve_conflicts", "waived_checks", "comparison"),
)


def draft_candidate(first: Work, executor: str, actor: Actor) -> Work:
    """A Work with the same task and settings as `first`, and another Executor."""
    settings = {name: getattr(first, name) for name in (*_SHARED, *_OF_THE_SAME_TASK)} | _agents_of(first)
    settings["bindings"][Role.EXECUTOR] = executor
    settings["reviews"] = [_with_existing_profile(first, review) for review in first.reviews]
    if first.comparison and first.comparison.base_sha:
        # The base is already fixed, so waiting for overlapping Works would gain nothing.
        settings["serialize_overlapping"] = False
    work = draft_work(**settings, table=first.table, merge_when_green_by=first.merge_when_green_by, actor=actor)
    copy_attachments(first, work, actor)
    return work


def draft_task(parent: Work, task: Mapping[str, Any], actor: Actor) -> Work:
    """A Work that lands on its parent's branch. The checks that only the whole can pass are left to the parent."""
    waived = [*parent.waived_checks, *parent.fixes]
    is_checked = any(not check.paths and check.name not in waived for check in declared_checks(parent.project))
    work = draft_work(
        **{name: getattr(parent, name) for name in _SHARED},
        **_agents_of(parent),
        objective=task["objective"],
        criteria=task.get("criteria", []),
        allowed_paths=task.get("allowed_paths") or parent.allowed_paths,
        waived_checks=waived,
        workflow="quick",
        # Only a verified task lands automatically, so a task that no check covers needs a review.
        table=WORKFLOWS["quick"] if is_checked else WORKFLOWS["quick"].with_review(),
        actor=actor,
        **as_task_of(parent),
    )
    copy_attachments(parent, work, actor)
    return work


def as_task_of(parent: Work) -> dict[str, Any]:
    placed = {"parent": parent, "base": parent.branch, "target_branch": parent.branch}
    return placed | {"base_on_remote": False, "resolve_conflicts": True, "serialize_overlapping": False}


def _agents_of(work: Work) -> dict[str, Any]:
    """The Work's Profiles, without the fallbacks and stronger Profiles that have been deleted since."""
    bindings = work.bindings.filter(review="")
    return {
        "bindings": {each.role: each.profile for each in bindings},
        "fallbacks": {each.role: _existing([*each.preferred, *each.fallbacks]) for each in bindings},
        "escalation": {role: _existing(names) for role, names in work.escalation.items()},
    }


def _with_existing_profile(work: Work, review: dict[str, str]) -> dict[str, str]:
    """If the Profile that the review names has been deleted, use the Profile that replaced it."""
    if _existing([review["profile"]]):
        return review
    return review | {"profile": work.bindings.get(review=review["name"]).profile}


def _existing(names: list[str]) -> list[str]:
    profiles = Profile.objects.in_bulk(names, field_name="name")
    return [name for name in names if name in profiles]
