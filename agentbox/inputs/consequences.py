"""Warnings about the side effects of a request, which its author may not expect."""

from django.contrib.auth.models import User
from django.db.models import Q

from agentbox.models import Token
from schedules.models import Schedule
from works.config.profiles import all_profiles_named
from works.masking import looks_secret
from works.models import Binding, Profile, Project, Work
from works.models.work import CURRENT
from works.planning.dependencies import mentions
from works.vocabulary import Status


def of_removing_project(project: Project) -> list[str]:
    unmerged = list(project.works.filter(CURRENT, status=Status.COMPLETED).order_by("created_at"))
    lost = f"Not merged: {mentions(unmerged)}. Agent-Box cannot merge these once the Project is removed."
    schedules = Schedule.objects.present().filter(project=project).order_by("name")
    return [
        *([f"{lost} Their worktrees are removed, and their branches stay."] if unmerged else []),
        *(f"The Schedule “{schedule.name}” is removed with the Project." for schedule in schedules),
    ]


def of_removing_profile(profile: Profile) -> list[str]:
    bindings = Binding.objects.filter(work__in=Work.objects.filter(CURRENT, status=Status.COMPLETED))
    bound = {each.work_id for each in bindings if profile.name in (each.profile, *each.fallbacks)}
    unmerged = list(Work.objects.filter(pk__in=bound).order_by("created_at"))
    stranded = f"Not merged, and using {profile.name}: {mentions(unmerged)}. To change these, replace the agent first."
    return [
        *([stranded] if unmerged else []),
        *(
            f"The Schedule “{schedule.name}” uses {profile.name}, and needs another agent."
            for schedule in Schedule.objects.present().order_by("name")
            if profile.name in all_profiles_named(schedule.work)
        ),
    ]


def of_sharing_a_folder(*, git_dir: str, subpath: str, besides: str = "") -> list[str]:
    others = Project.objects.filter(~Q(pk=besides), git_dir=git_dir, subpath=subpath, removed_at=None)
    return [f"This repository is also the Project “{other.name}” ({other.id})." for other in others]


def of_sharing_a_name(token_name: str, person: User | None = None) -> list[str]:
    """Call this after creating the token."""
    shared = Token.objects.filter(name=token_name, person=person, revoked_at=None).count() > 1
    return [f"Another token is named “{token_name}” too, so the audit cannot tell them apart."] if shared else []


def of_saving(record: Project | Profile) -> list[str]:
    variables = record.env | (record.publish_env if isinstance(record, Project) else {})
    plain = [
        f"{name} looks like a secret, and is stored in plain text. Move it to secrets.env, and use from_env."
        for name, value in variables.items()
        if looks_secret(name, value)
    ]
    if isinstance(record, Profile):
        return plain
    return [*plain, *of_sharing_a_folder(git_dir=record.git_dir, subpath=record.subpath, besides=record.id)]
