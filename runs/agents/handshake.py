"""Runs a Profile's agent outside any Work, in an empty folder, to try its handshake."""

import asyncio
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runs.acp.eventlog import EventWriter
from runs.acp.recorder import Recorder
from runs.acp.tools import ToolCall
from runs.agents.launch import LaunchContext, LaunchPlan, plan_launch
from runs.agents.launch_record import offered_capabilities
from runs.agents.session import Session
from runs.agents.sign_ins.offered import terminal_methods
from runs.agents.sign_ins.ways import how_to_sign_in, is_left_to_handshake
from runs.failures import AgentFailed
from runs.harnesses import HARNESSES
from runs.sandbox.mounts import Confinement
from runs.sandbox.process import running
from runs.sandbox.provider import probe
from works import home
from works.config import secrets
from works.config.capabilities import assess_capabilities
from works.errors import EnvironmentFault
from works.models import Profile
from works.system import files


@contextmanager
def empty_context(job: str = "") -> Iterator[LaunchContext]:
    (home.root() / "scratch").mkdir(exist_ok=True)
    root = Path(tempfile.mkdtemp(dir=home.root() / "scratch"))
    try:
        tree, private_home = root / "tree", root / "home"
        tree.mkdir()
        private_home.mkdir()
        yield LaunchContext(
            tree, tree, private_home, root / "config", Confinement(readable=[tree]), secrets.masker_for(), job=job
        )
    finally:
        files.remove(root)


def diagnose(profile: Profile, *, job: str = "", should_stop: Callable[[], bool] = lambda: False) -> dict[str, Any]:
    """Test a Profile by opening a session. No prompt is sent, so this costs nothing and doesn't test the key."""
    sign_in_facts: dict[str, Any] = {}
    try:
        result = _try_handshake(profile, job, should_stop, sign_in_facts)
    except EnvironmentFault as error:
        result = {"ok": False, "detail": error.detail}
    return sign_in_facts | result | {"notes": list(_notes_on_keys(profile))}


def _notes_on_keys(profile: Profile) -> Iterator[str]:
    if profile.api_key_env:
        return
    for name in HARNESSES[profile.harness].key_variables:
        if name in profile.env:
            yield f"{name} in the Profile's env takes the place of its sign-in."
        elif name in os.environ:
            yield (
                f"{name} is set, but is not passed on, as it would displace the sign-in. "
                "To use it, name it in api_key_env."
            )


def _try_handshake(
    profile: Profile, job: str, should_stop: Callable[[], bool], sign_in_facts: dict[str, Any]
) -> dict[str, Any]:
    """Adds the agent's sign-in methods to `sign_in_facts`, since they are needed even if no session opens."""
    provider = probe()
    with empty_context(job) as context:
        pipes = (subprocess.PIPE, subprocess.PIPE, subprocess.PIPE)
        with (
            plan_launch(profile, context).config_folder() as plan,
            running(plan.command, provider, stdio=pipes) as process,
        ):
            try:
                log = context.config_dir.with_name("events")
                answer = asyncio.run(_handshake(process, plan, log, should_stop, sign_in_facts))
            except AgentFailed as error:
                if plan.loan:
                    plan.loan.conclude(error.failure)
                detail = plan.masker.data(error.failure.detail)
                if error.failure.cause == "sign_in":
                    sign_in_facts["needs_sign_in"] = True
                    detail = _refusal(plan, detail, is_offered=bool(sign_in_facts.get("sign_in_methods")))
                raise EnvironmentFault(detail) from error
            finally:
                plan.finish_refresh()
    offered = offered_capabilities(profile, provider, answer.pop("capabilities"))
    capabilities = assess_capabilities(required=(), offered=offered, accepted=(), withheld=())
    name = " ".join(answer["agent"].values()) if answer["agent"] else "The agent"
    answer |= {"ok": True, "detail": f"{name} opened a session{'' if provider.enforced else ', without a sandbox'}."}
    return {**plan.masker.data(answer), "capabilities": capabilities.model_dump(), "sandbox": provider.describe()}


def _refusal(plan: LaunchPlan, detail: str, *, is_offered: bool) -> str:
    profile, said = plan.profile, f"It said: {detail.rstrip('.')}."
    if profile.api_key_env:
        return f"The agent did not take the key in {profile.api_key_env}. {said}"
    how = how_to_sign_in(profile, has_methods=is_offered or bool(plan.harness.sign_in_methods))
    return f"The agent must be signed in first. {how} {said}"


async def _handshake(
    process: subprocess.Popen[bytes],
    plan: LaunchPlan,
    log: Path,
    should_stop: Callable[[], bool],
    sign_in_facts: dict[str, Any],
) -> dict[str, Any]:
    async def refuse(call: ToolCall) -> bool:
        return False

    recorder = Recorder(EventWriter(log), plan.masker, plan.harness.refine_tool_call)
    async with Session(process, plan, recorder, refuse) as session:

        async def talk() -> dict[str, Any]:
            agent = await session.initialize(with_terminal=is_left_to_handshake(plan.profile))
            if is_left_to_handshake(plan.profile):
                sign_in_facts["sign_in_methods"] = plan.masker.data(terminal_methods(session.auth_methods))
            await session.open()
            return {
                "agent": {"name": agent.name, "version": agent.version} if agent else None,
                "model": session.model or session.model_in_use,
                "models": session.models,
                "options": [option.id for option in session.config_options],
                "capabilities": session.capabilities,
            }

        talking = asyncio.create_task(talk())
        try:
            while not (await asyncio.wait([talking], timeout=0.2))[0]:
                if problem := session.start_problem():
                    raise AgentFailed(problem)
                if should_stop():
                    raise EnvironmentFault("The worker was shut down. Try again.")
            return talking.result()
        finally:
            talking.cancel()
