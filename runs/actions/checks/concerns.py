"""The action that accepts the concerns of a Work that was merged outside Agent-Box."""

from django.db import transaction

from runs.models import Job
from works.actor import Actor
from works.decisions import accept_concerns
from works.errors import WrongState
from works.models import Work


@transaction.atomic
def accept_merged_concerns(*, work: Work, actor: Actor) -> Job | None:
    """Accept the open concerns of a Work that was merged elsewhere, so that they no longer block a release."""
    actor.require_owner("accept a concern")
    work.refresh_from_db(from_queryset=Work.objects.select_for_update())
    if not work.merged_sha:
        raise WrongState("This Work is not merged. Merging it accepts its concerns.")
    accept_concerns(work, work.open_concerns, actor)
    return None
