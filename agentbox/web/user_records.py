"""The user's own Projects and Profiles, as opposed to the demo's."""

from django.db.models import QuerySet

from agentbox.demo.repository import location
from works.models import Profile, Project


def active_projects() -> QuerySet[Project]:
    return Project.objects.filter(removed_at=None).order_by("name")


def own_projects() -> QuerySet[Project]:
    return active_projects().exclude(path=str(location()))


def own_profiles() -> QuerySet[Profile]:
    return Profile.objects.filter(for_demo=False).order_by("name")


def agent_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in own_profiles().values_list("name", flat=True)]
