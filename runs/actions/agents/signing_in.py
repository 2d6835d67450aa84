"""Actions to sign an agent in from its page. The worker runs the sign-in, and the two talk through files.

Nothing that is shown or typed enters the database, since it holds codes and tokens.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

from runs.actions.work import retry_work
from runs.agents.sign_ins.store import sign_in_store
from runs.agents.sign_ins.ways import method_of, methods_of
from runs.lifecycle.next_job import queue_job
from runs.models import Job
from works import home, ledger
from works.actor import Actor
from works.config.profiles import account_of
from works.errors import AgentBoxError, Invalid, WrongState
from works.models import Profile, Work
from works.system import files
from works.vocabulary import Reason, Status

LONGEST_ANSWER = 4000
KEYS = {"down": "\x1b[B", "enter": "\r"}
_REASONS = (Reason.PROVIDER, Reason.ENVIRONMENT)
_LINK = re.compile(r"https://[^\s\"'<>]+[^\s\"'<>.,)]")
_DEVICE_CODE = re.compile(r"(?<![\w=-])[A-Z0-9]{4}-[A-Z0-9]{4,5}(?![\w-])")


@dataclass(frozen=True)
class Screen:
    """What an agent's sign-in shows."""

    text: str

    @property
    def link(self) -> str:
        """The longest, as the others lead to terms and help pages."""
        return max(_LINK.findall(self.text), key=len, default="")

    @property
    def host(self) -> str:
        return self.link.split("/")[2].rpartition("@")[2]

    @property
    def code(self) -> str:
        return next(iter(_DEVICE_CODE.findall(self.text)), "")

    @property
    def has_menu(self) -> bool:
        return "●" in self.text and "○" in self.text


def folder_of(job: Job) -> Path:
    return home.root() / "accounts" / f"signing-in-{job.id}"


def sign_ins_of(profile: Profile) -> QuerySet[Job]:
    jobs = Job.objects.filter(project=None, kind=Job.Kind.SIGN_IN, arguments__account=account_of(profile))
    return jobs.order_by("created_at")


def screen_of(job: Job) -> Screen:
    return Screen((files.read_inside(folder_of(job), "screen", 1 << 20) or b"").decode())


@transaction.atomic
def request_sign_in(*, profile: Profile, method: str = "", actor: Actor) -> Job:
    actor.require_owner("sign agents in")
    arguments = {"profile": profile.name, "account": account_of(profile), "method": method_of(profile, method).name}
    under_way = sign_ins_of(profile).filter(status__in=Job.OPEN, asked_to_end=False).last()
    return under_way or queue_job(Job.Kind.SIGN_IN, actor, arguments=arguments)


def answer_sign_in(*, profile: Profile, text: str = "", key: str = "enter", actor: Actor) -> None:
    """Type `text` into the running sign-in, and press one of KEYS."""
    actor.require_owner("sign agents in")
    if len(text := text.strip()) > LONGEST_ANSWER or not text.isprintable() or key not in KEYS:
        raise Invalid("text", f"Paste one line of at most {LONGEST_ANSWER} characters.")
    job = sign_ins_of(profile).filter(status=Job.Status.RUNNING).last()
    try:
        if job:
            return files.replace_inside(folder_of(job), f"typed-{time.time_ns()}", (text + KEYS[key]).encode())
    except FileNotFoundError:
        pass
    raise WrongState("No sign-in is waiting for an answer. Start one again.")


@transaction.atomic
def cancel_sign_in(*, profile: Profile, actor: Actor) -> None:
    actor.require_owner("sign agents in")
    for job in sign_ins_of(profile).filter(status__in=Job.OPEN):
        ledger.change(job, "asked_to_end", actor, asked_to_end=True)


def awaited_sign_in(work: Work) -> Profile | None:
    """The Profile that must be signed in before the Work can go on, if any."""
    profile = _refused_profile(work) if work.status == Status.WAITING and work.reason in _REASONS else None
    return profile if profile and sign_in_store(profile).standing() != "valid" else None


def _refused_profile(work: Work) -> Profile | None:
    last = work.attempts.filter(question="").order_by("number").last()
    if last is None or last.failure_cause != "sign_in":
        return None
    profile = Profile.objects.filter(name=last.profile, api_key_env="").first()
    return profile if profile and methods_of(profile) else None


@transaction.atomic
def note_signed_in(*, profile: Profile, actor: Actor) -> list[Work]:
    """Record the sign-in, and retry the Works that wait for it. Returns those."""
    ledger.note(profile, "signed_in", actor)
    retried = []
    for work in Work.objects.filter(status=Status.WAITING, reason__in=_REASONS):
        if (refused := _refused_profile(work)) and account_of(refused) == account_of(profile):
            with suppress(AgentBoxError):
                retry_work(work=work, actor=actor)
                retried.append(work)
    return retried
