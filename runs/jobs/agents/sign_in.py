"""Runs an agent's sign-in for a person who follows it on the agent's page."""

import re
import time

from runs.actions.agents.agent_setup import request_probe
from runs.actions.agents.signing_in import folder_of, note_signed_in
from runs.agents.sign_ins.ways import method_of
from runs.agents.signing_in import KEPT_OUTPUT, POLL_S, sign_in
from runs.failures import Failure
from runs.lifecycle.claims import Claim, Interrupted
from runs.models import Job
from works.credentials import RecognisingMasker
from works.errors import EnvironmentFault
from works.masking import Masker
from works.models import Profile
from works.system import files
from works.system.terminal import screen_text

# The providers' sign-in codes expire after this time.
TIMEOUT_S = 15 * 60
SHOWN_LINES = 40


class _PersonAtPage:
    has_terminal = False

    def __init__(self, claim: Claim) -> None:
        self._claim, self._folder = claim, folder_of(claim.job)
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._deadline = time.monotonic() + TIMEOUT_S
        self._output = b""
        self._answers = Masker()
        self.lines: list[str] = []

    def show(self, output: bytes) -> None:
        self._output = (self._output + output)[-KEPT_OUTPUT:]
        # Lines without a letter or a digit are frames and pictures.
        lines = re.findall(r".*[^\W_].*", self._answers.text(screen_text(self._output)))[-SHOWN_LINES:]
        # A link's random parts look like keys, and it works only with them.
        lines = [line if "https://" in line else RecognisingMasker().text(line) for line in lines]
        if lines != self.lines:
            self.lines = lines
            files.replace_inside(self._folder, "screen", "\n".join(lines).encode())

    def ask(self, question: str) -> str:
        self.show(f"{question}:\r\n".encode())
        while not (answer := self.typed().strip()):
            time.sleep(POLL_S)
        return answer

    def typed(self) -> str:
        if self._claim.interruption():
            raise Interrupted
        if time.monotonic() > self._deadline:
            raise EnvironmentFault(f"The sign-in was not finished within {TIMEOUT_S // 60} minutes. Start it again.")
        for path in sorted(self._folder.glob("typed-*")):
            text = path.read_bytes().decode()
            path.unlink()
            self._answers = self._answers.including([text.strip()])
            return text
        return ""


def run(claim: Claim) -> None:
    profile = Profile.objects.filter(name=claim.job.arguments["profile"]).first()
    if profile is None:
        raise EnvironmentFault("The Profile was deleted.")
    person = _PersonAtPage(claim)
    try:
        sign_in(profile, method_of(profile, claim.job.arguments["method"]), person)
    except Interrupted:
        with claim.transaction():
            return claim.finish(Job.Status.CANCELLED)
    except EnvironmentFault as error:
        last_words = " ".join(line for line in person.lines[-2:] if "https://" not in line)[-300:]
        raise EnvironmentFault(f"{error.detail} It said: {last_words}" if last_words else error.detail) from error
    finally:
        files.remove(folder_of(claim.job))
    with claim.transaction():
        note_signed_in(profile=profile, actor=claim.actor)
        request_probe(profile=profile, actor=claim.actor)
        return claim.finish(Job.Status.SUCCEEDED)


def recover(claim: Claim, failure: Failure) -> None:
    files.remove(folder_of(claim.job))
    with claim.transaction():
        claim.finish(Job.Status.FAILED, reason=failure.detail)
