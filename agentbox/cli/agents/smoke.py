"""Tries provider replacement on a person's own Profiles, in a throwaway repository."""

import re
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from agentbox.cli.output import print_conditions, say
from agentbox.client.api import Api, Json, route
from agentbox.client.waiting import await_job, needs_someone, until
from works.errors import AgentBoxError, WrongState
from works.git.command import run_git

TIMEOUT_S = 20 * 60
RESTATE = """\
Before you change anything, write three lines in your own words, with the exact file names and texts:
Objective: what this Work is to achieve
Finding: the open finding
Next step: what you will do first"""


class SmokeTest:
    """The first agent implements, gets a finding, and is replaced while it resolves that finding."""

    def __init__(self, api: Api, first: str, second: str) -> None:
        self._api, self._first, self._second = api, first, second
        # Random, so that the second agent can learn them only from the Handoff.
        self._word, self._code = (f"{name}-{secrets.token_hex(3)}" for name in ("hello", "ticket"))
        self._work = ""

    def run(self) -> bool:
        for name in (self._first, self._second):
            self._api.get(route("profiles", name))
        folder = Path(tempfile.mkdtemp(prefix="agentbox-smoke-"))
        project = self._add_project(folder)
        try:
            conditions = self._run_scenario(project)
        finally:
            self._tidy_up(project)
            shutil.rmtree(folder)
        print_conditions(conditions)
        say(f"Its records stay at {self._api.address}/works/{self._work}/")
        return all(each["ok"] for each in conditions)

    def _add_project(self, folder: Path) -> str:
        identity = {"user.name": "Agent-Box", "user.email": "agentbox@localhost", "commit.gpgSign": "false"}
        for command in (["init", "--initial-branch=main"], ["commit", "--allow-empty", "--message=Begin"]):
            run_git(*command, cwd=folder, own_settings=identity)
        # Nobody is there to approve, so the sandbox is the limit.
        return str(self._api.post("projects/", path=str(folder), name="Smoke test", approval_policy="sandboxed")["id"])

    def _run_scenario(self, project: str) -> list[Json]:
        self._work = self._api.post(
            "works/",
            project=project,
            objective=f"Create greeting.txt with the line {self._word}",
            workflow="quick",
            bindings={"executor": self._first},
            checks=[{"name": "greeting", "command": f"grep -q {self._word} greeting.txt"}],
        )["id"]
        say(f"{self._first} implements the Work {self._work}.")
        self._await_completion()
        finding = {"path": "greeting.txt", "text": f"It lacks a second line that says {self._code}"}
        self._api.post(self._route("comment"), findings=[finding])
        until(self._api, self._route(), self._is_in_mid_turn, TIMEOUT_S)
        say(f"It has a finding to resolve. {self._second} takes over in mid-turn.")
        self._api.post(self._route("replace"), role="executor", profile=self._second, reason=RESTATE)
        self._await_completion()
        return self._evaluate()

    def _is_in_mid_turn(self, work: Json) -> bool:
        return needs_someone(work) or bool(self._api.get(self._route("attempts"), status="running")["results"])

    def _evaluate(self) -> list[Json]:
        attempts = list(self._api.each(self._route("attempts")))
        successors = [each for each in attempts if each["binding_revision"] > 1]
        events = [event for each in successors for event in self._api.each(route("attempts", each["id"], "events"))]
        said = "".join(event["text"] if event["type"] == "message" else "\n" for event in events)
        patch = self._api.get(self._route("diff"), path="greeting.txt")["patch"]

        def restated(label: str, *one_of: str) -> Json:
            found = re.search(rf"\b{label}\W*:\W*(.+)", said, re.IGNORECASE)
            ok = found is not None and any(fact in found[1] for fact in one_of)
            return {"name": f"restates the {label}", "ok": ok, "detail": found[1] if found else "It did not say."}

        sessions = {each["native_session_id"] for each in successors}
        fresh = bool(successors) and attempts[0]["native_session_id"] not in sessions
        history = ", ".join(f"{each['profile']} {each['status']}" for each in attempts)
        return [
            {"name": "a new session", "ok": fresh, "detail": history},
            restated("objective", self._word),
            restated("finding", self._code),
            restated("next step", "greeting.txt", self._code),
            {"name": "resolves it", "ok": self._code in patch, "detail": f"greeting.txt must say {self._code}."},
        ]

    def _await_completion(self) -> None:
        work = until(self._api, self._route(), needs_someone, TIMEOUT_S)
        if work["status"] != "completed":
            raise WrongState(f"The Work {self._work} is {work['status']}, not completed. {work['reason_detail'] or ''}")

    def _tidy_up(self, project: str) -> None:
        if self._work:
            for action in ("cancel", "cleanup"):
                with suppress(AgentBoxError):
                    if job := self._api.post(self._route(action))["job"]:
                        await_job(self._api, job, 60)
        with suppress(AgentBoxError):
            self._api.call("DELETE", route("projects", project))

    def _route(self, *below: str) -> str:
        return route("works", self._work, *below)
