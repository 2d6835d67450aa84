"""Actions to test a Profile or install an agent."""

from django.db import transaction

from runs.harnesses import HARNESSES
from runs.lifecycle.next_job import queue_job
from runs.models import Job
from works.actor import Actor
from works.errors import Invalid
from works.models import Profile


@transaction.atomic
def request_probe(*, profile: Profile, actor: Actor) -> Job:
    actor.require_owner("test Profiles")
    return queue_job(Job.Kind.PROBE, actor, arguments={"profile": profile.name})


@transaction.atomic
def request_install(*, harness: str, actor: Actor) -> Job:
    actor.require_owner("install agents")
    installable = [name for name, each in HARNESSES.items() if each.package]
    if harness not in installable:
        raise Invalid("harness", f"Agent-Box installs only {', '.join(installable)}.")
    under_way = Job.objects.filter(kind=Job.Kind.INSTALL, status__in=Job.OPEN, arguments__harness=harness).first()
    return under_way or queue_job(Job.Kind.INSTALL, actor, arguments={"harness": harness})
