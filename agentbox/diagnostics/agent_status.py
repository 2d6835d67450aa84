"""Reports an agent's setup status: whether it is installed, signed in and tested."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from django.utils import timezone

from runs.actions.agents.catalogue import UNTESTED_WARNING
from runs.actions.agents.signing_in import Screen, screen_of, sign_ins_of
from runs.agents import accounts
from runs.agents.sign_ins.store import sign_in_store
from runs.agents.sign_ins.ways import how_to_sign_in, is_left_to_handshake, methods_of
from runs.harnesses import HARNESSES
from runs.harnesses.base import TESTED
from runs.harnesses.known import Undescribed
from runs.harnesses.sign_in import SignInMethod
from runs.models import Job
from works import home
from works.config import secrets
from works.errors import EnvironmentFault
from works.models import LedgerEntry, Profile

State = Literal["done", "due", "busy", "failed"]
FAILURE_SHOWN_FOR = timedelta(minutes=5)


@dataclass(frozen=True)
class SetupStep:
    state: State
    text: str
    # What to run in a terminal, or to add to secrets.env.
    command: str = ""


@dataclass(frozen=True)
class SignInStep(SetupStep):
    methods: tuple[SignInMethod, ...] = ()
    is_stored: bool = False
    # Set while a sign-in runs.
    screen: Screen | None = None
    # Why the last sign-in failed.
    problem: str = ""


@dataclass(frozen=True)
class Readiness:
    profile: Profile
    install: SetupStep
    sign_in: SignInStep
    test: SetupStep
    # What the last handshake that succeeded found. It may be older than the Profile's settings.
    findings: dict[str, Any]
    out_of_quota_until: datetime | None

    @property
    def can_run(self) -> bool:
        return self.install.state == self.sign_in.state == "done"

    @property
    def label(self) -> str:
        harness = HARNESSES[self.profile.harness]
        return harness.title.removeprefix("Another ") or harness.label

    @property
    def version(self) -> str:
        package = HARNESSES[self.profile.harness].package
        if package and not self.profile.command:
            return package.version
        return str((self.findings.get("agent") or {}).get("version", ""))

    @property
    def tested(self) -> str:
        """How far Agent-Box's own tests take it. They know nothing of a Profile's own command."""
        return "untested" if self.profile.command else HARNESSES[self.profile.harness].tested

    @property
    def tested_text(self) -> str:
        return TESTED[self.tested]

    @property
    def model(self) -> str:
        """The Profile's model, or else the agent's default if a test has reported it."""
        return self.profile.model or (self.test.state == "done" and self.findings.get("model")) or ""

    @property
    def next_step(self) -> SetupStep:
        return next((step for step in (self.install, self.sign_in) if step.state != "done"), self.test)

    @property
    def summary(self) -> tuple[str, str]:
        """The status badge's CSS class and text."""
        if self.install.state != "done":
            return ("running", "Installing") if self.install.state == "busy" else ("waiting", "Not installed")
        if self.sign_in.state == "busy":
            return "running", "Signing in"
        if self.sign_in.state != "done":
            return "waiting", "Key missing" if self.profile.api_key_env or not self.sign_in.methods else "Not signed in"
        if self.out_of_quota_until:
            return "waiting", "Out of quota"
        return {
            "busy": ("running", "Testing"),
            "failed": ("failed", "Test failed"),
            "due": ("", "Not tested"),
            "done": ("ready", "Ready"),
        }[self.test.state]


def readiness_of(profile: Profile) -> Readiness:
    probes = Job.objects.filter(
        project=None, kind=Job.Kind.PROBE, arguments__profile=profile.name, created_at__gte=profile.created_at
    ).order_by("created_at")
    passed = probes.filter(status=Job.Status.SUCCEEDED).last()
    changed = LedgerEntry.objects.filter(entity="profile", entity_id=profile.id).order_by("pk").last()
    latest = probes.filter(created_at__gte=changed.created_at if changed else profile.created_at).last()
    test, was_refused = _test(latest), bool(latest and (latest.result or {}).get("needs_sign_in"))
    cooldown = accounts.cooldown_for(profile)
    return Readiness(
        profile=profile,
        install=_install(profile),
        sign_in=_sign_in(profile, tested=test.state == "done", was_refused=was_refused),
        test=test,
        findings=passed.result or {} if passed else {},
        out_of_quota_until=cooldown.until if cooldown else None,
    )


def is_set(variable: str) -> bool:
    try:
        secrets.look_up(variable, needed_by="")
    except EnvironmentFault:
        return False
    return True


def _install(profile: Profile) -> SetupStep:
    harness = HARNESSES[profile.harness]
    if isinstance(harness, Undescribed):
        return SetupStep("failed", harness.problem)
    if profile.command or not harness.package:
        return SetupStep("done", "It runs your own command.")
    name = f"{harness.label} {harness.package.version}"
    if harness.package.is_installed(home.harnesses()):
        return SetupStep("done", f"{name} is installed.")
    jobs = Job.objects.filter(project=None, kind=Job.Kind.INSTALL, arguments__harness=harness.name)
    job = jobs.order_by("created_at").last()
    if job and job.status in Job.OPEN:
        return SetupStep("busy", f"{(job.result or {}).get('progress', 'Waiting for a worker')}…")
    if job and job.status == Job.Status.FAILED:
        return SetupStep("failed", job.reason)
    if harness.tested == "untested":
        return SetupStep("due", f"{name} comes from {harness.package.origin}. {UNTESTED_WARNING}")
    return SetupStep("due", f"Agent-Box keeps its own copy of {name}, the version that it was tested with.")


def _sign_in(profile: Profile, *, tested: bool, was_refused: bool) -> SignInStep:
    """The sign-in step. A passed test proves a key, since the worker may have a variable that this process lacks."""
    if name := profile.api_key_env:
        if tested or is_set(name):
            return SignInStep("done", f"It uses the key in {name}.")
        return SignInStep("due", f"Add this line to {home.secrets_file()}, then test it.", f"{name}=your key")
    harness, standing = HARNESSES[profile.harness], sign_in_store(profile).standing()
    job = sign_ins_of(profile).last()
    if job and job.status in Job.OPEN and not job.asked_to_end:
        screen = screen_of(job)
        text = f"Follow {harness.label}'s sign-in." if screen.text else f"Starting {harness.label}'s sign-in…"
        return SignInStep("busy", text, screen=screen)
    step = SignInStep("done", "It is signed in.", methods=methods_of(profile), is_stored=standing != "absent")
    command = f"agentbox profile login {profile.name}" if step.methods else ""
    if standing == "refused":
        step = replace(
            step, state="failed", text="Its sign-in has expired or was refused. Sign in again.", command=command
        )
    elif standing == "absent" and is_left_to_handshake(profile) and not was_refused:
        text = "It opened a session without a key." if tested else "It is given no key. Its test shows if it needs one."
        step = replace(step, text=text)
    elif standing == "absent" and (profile.base_url or profile.env or profile.command) and not was_refused:
        step = replace(step, text="It is given no key, so it must need none or bring its own.")
    elif standing == "absent" and not step.methods:
        step = replace(step, state="due", text=how_to_sign_in(profile, has_methods=False))
    elif standing == "absent":
        text = "Sign in here or in a terminal. Or name a key variable in its settings."
        step = replace(step, state="due", text=text, command=command)
    if job and job.status == Job.Status.FAILED and job.ended_at and job.ended_at > timezone.now() - FAILURE_SHOWN_FOR:
        return replace(step, problem=job.reason)
    return step


def _test(job: Job | None) -> SetupStep:
    if job is None or job.status == Job.Status.CANCELLED:
        return SetupStep("due", "A test opens a real session. It sends no prompt, so it costs nothing.")
    if job.status in Job.OPEN:
        return SetupStep("busy", "Opening a session…")
    result = job.result or {}
    text = " ".join([result.get("detail", job.reason), *result.get("notes", [])])
    return SetupStep("done" if job.status == Job.Status.SUCCEEDED else "failed", text)
