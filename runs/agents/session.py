"""One agent process's ACP session: handshake, open or resume, prompt and cancel."""

import asyncio
import json
import subprocess
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any, cast

import acp
from acp import schema
from django.utils import timezone
from pydantic import ValidationError

from runs import limits
from runs.acp.client import Client, Decide
from runs.acp.content import blocks_for
from runs.acp.recorder import Recorder
from runs.acp.transport import PipeTransport
from runs.acp.turn import Turn
from runs.agents.launch import LaunchPlan
from runs.agents.sign_ins.offered import is_terminal
from runs.failures import AgentFailed, Failure
from works.config.capabilities import Support
from works.models import ArtifactRef
from works.vocabulary import Capability, FailureClass

VERSION = version("agentbox-work")
START_TIMEOUT_S = 180
GARBAGE_TIMEOUT_S = 10
AUTHENTICATE_TIMEOUT_S = 20
AUTH_REQUIRED = acp.RequestError.auth_required().code


class Session:
    def __init__(self, process: subprocess.Popen[bytes], plan: LaunchPlan, recorder: Recorder, decide: Decide) -> None:
        self.id = ""
        self.transport = PipeTransport(process, plan.masker)
        self.config_options: list[Any] = []
        self.in_turn = False
        self._opened_with: Any = None
        self._process = process
        self._plan = plan
        self._recorder = recorder
        self._client = Client(recorder, decide)
        self._started_at = time.monotonic()
        self._abilities = schema.AgentCapabilities()
        self.auth_methods: list[Any] = []
        self._has_authenticated = False

    async def __aenter__(self) -> "Session":
        await self.transport.open()
        self._agent = acp.connect_to_agent(cast(acp.Client, self._client), self.transport, use_unstable_protocol=True)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._recorder.end_turn()
        await self._agent.close()
        self._recorder.log.flush()

    @property
    def can_resume(self) -> bool:
        return bool(self._abilities.load_session or self._resumes_without_replay)

    @property
    def capabilities(self) -> dict[str, Support]:
        """The capabilities that are known only from the agent's handshake."""
        harness, level = self._plan.harness.name, cast(Any, "available" if self.can_resume else "unsupported")
        evidence = f"The handshake {'offers' if self.can_resume else 'offers no way'} to reopen a session."
        told: dict[str, Support] = {Capability.SESSION_RESUME: Support(level, harness, "", "native sessions", evidence)}
        if left_out := [server.name for server in self._plan.mcp_servers if server not in self._mcp_servers]:
            evidence = f"The agent does not support MCP over HTTP, so it would run without {', '.join(left_out)}."
            told[Capability.MCP] = Support("unsupported", harness, "", "the Profile's servers", evidence)
        return told

    @property
    def _mcp_servers(self) -> list[Any]:
        """Those of the Profile's MCP servers that the agent can connect to."""
        takes_http = self._abilities.mcp_capabilities and self._abilities.mcp_capabilities.http
        return [each for each in self._plan.mcp_servers if takes_http or not isinstance(each, schema.HttpMcpServer)]

    @property
    def _resumes_without_replay(self) -> bool:
        abilities = self._abilities.session_capabilities
        return abilities is not None and abilities.resume is not None

    @property
    def _model_option(self) -> Any:
        return next((option for option in self.config_options if "model" in (option.category, option.id)), None)

    @property
    def model(self) -> str:
        """The model that the agent says it uses."""
        return str(self._model_option.current_value) if self._model_option else ""

    @property
    def model_in_use(self) -> str | None:
        """The Profile's model if it has reached the agent, else the one that the agent names, if any."""
        was_given = self.model if self._plan.launch.select_model else self._plan.harness.configures_model
        return (was_given and self._plan.profile.model) or self.model or None

    @property
    def models(self) -> list[dict[str, str]]:
        """The models that the agent lets a client choose from."""
        entries = getattr(self._model_option, "options", [])
        choices = [choice for entry in entries for choice in getattr(entry, "options", [entry])]
        offered = [(choice.value, choice.name) for choice in choices]
        # Some agents still list them as an earlier draft of ACP did.
        with suppress(KeyError, TypeError):
            offered = offered or [(m["modelId"], m["name"]) for m in self._opened_with["models"]["availableModels"]]
        return [{"id": self._plan.harness.model_setting(str(value)), "name": str(name)} for value, name in offered]

    def start_problem(self) -> Failure | None:
        """Return a Failure if the session has not opened and waiting any longer is pointless."""
        if self.id:
            return None
        garbage_at = self.transport.garbage_at
        if garbage_at and not self.transport.has_spoken and time.monotonic() - garbage_at > GARBAGE_TIMEOUT_S:
            return self._not_an_agent("is running")
        if time.monotonic() - self._started_at > START_TIMEOUT_S:
            return Failure(FailureClass.INFRASTRUCTURE, f"The agent did not get ready within {START_TIMEOUT_S} s.")
        return None

    async def initialize(self, *, with_terminal: bool = False) -> schema.Implementation | None:
        """`with_terminal` tells the agent that it may offer sign-ins which need a terminal."""
        capabilities = schema.ClientCapabilities(
            session=schema.ClientSessionCapabilities(
                notices=schema.NoticeCapabilities(),
                config_options=schema.SessionConfigOptionsCapabilities(
                    boolean=schema.BooleanConfigOptionCapabilities()
                ),
            )
        )
        if with_terminal:
            capabilities.auth = schema.AuthCapabilities(terminal=True)
        ours = schema.Implementation(name="agentbox", version=VERSION)
        async with self._classify_errors():
            answer = await self._agent.initialize(acp.PROTOCOL_VERSION, capabilities, ours)
        if answer.protocol_version != acp.PROTOCOL_VERSION:
            detail = f"The agent speaks ACP version {answer.protocol_version}. Use one that speaks version 1."
            raise AgentFailed(Failure(FailureClass.ENVIRONMENT, detail))
        self._abilities = answer.agent_capabilities or self._abilities
        self.auth_methods = answer.auth_methods or []
        return answer.agent_info

    async def open(self, *, resume: str = "") -> bool:
        """Open the native session `resume` if the agent still can, else a new one. Returns whether it resumed."""
        launch = self._plan.launch
        where: dict[str, Any] = {"cwd": str(self._plan.command.cwd), "mcp_servers": self._mcp_servers}
        answer: Any = None
        async with self._classify_errors():
            if resume and self.can_resume:
                reopen = self._agent.resume_session if self._resumes_without_replay else self._agent.load_session
                with suppress(acp.RequestError, ValidationError):
                    answer = await self._with_authentication(
                        partial(reopen, session_id=resume, **where, **launch.session_meta)
                    )
            resumed = answer is not None
            if not resumed:
                answer = await self._with_authentication(
                    partial(self._agent.new_session, **where, **launch.session_meta)
                )
            session_id = resume if resumed else answer.session_id
            self.config_options, self._opened_with = answer.config_options or [], self.transport.last_result
            await self._configure(session_id)
        self.id = session_id
        return resumed

    async def _with_authentication(self, open_session: Callable[[], Awaitable[Any]]) -> Any:
        """Open the session. If the agent asks for authentication first, try each method that needs no person."""
        try:
            return await open_session()
        except acp.RequestError as refusal:
            if refusal.code != AUTH_REQUIRED or not self._plan.harness.needs_authenticate:
                raise
            methods, self._has_authenticated = [] if self._has_authenticated else self.auth_methods, True
            # A method that names a key is the likeliest to work. The others may wait for a browser.
            for method in sorted(methods, key=lambda each: "key" not in f"{each.id} {each.name}".lower()):
                if not is_terminal(method):
                    with suppress(acp.RequestError, TimeoutError):
                        await asyncio.wait_for(self._agent.authenticate(method.id), AUTHENTICATE_TIMEOUT_S)
                        return await open_session()
            raise

    async def _configure(self, session_id: str) -> None:
        """Set the mode, model and options. Needed after a resume too, which resets some agents to auto-approval."""
        launch = self._plan.launch
        options = dict(launch.config_options)
        if launch.select_model and self._model_option:
            options = {self._model_option.id: launch.select_model} | options
        elif launch.select_model:
            self._recorder.emit(
                "notice", text=f"The agent offers no choice of model, so {launch.select_model} was not selected."
            )
        setting = f"the mode {launch.mode}"
        try:
            if launch.mode:
                await self._agent.set_session_mode(session_id=session_id, mode_id=launch.mode)
            for name, value in options.items():
                setting = f"the option {name}={value}"
                answer = await self._agent.set_config_option(config_id=name, session_id=session_id, value=value)
                self.config_options = answer.config_options
        except acp.RequestError as error:
            offered = ", ".join(option.id for option in self.config_options) or "none"
            detail = (
                f"The agent refused {setting} ({_describe(error)}). Its options: {offered}. "
                "Correct the Profile, then retry."
            )
            raise AgentFailed(Failure(FailureClass.ENVIRONMENT, detail)) from error

    async def prompt(self, text: str, attachments: Sequence[ArtifactRef] = ()) -> Turn:
        offered = self._abilities.prompt_capabilities
        takes_images = bool(offered and offered.image and self._plan.profile.options.get("images", True))
        blocks: list[Any] = blocks_for(
            text, attachments, takes_images=takes_images, links_displace_images=self._plan.harness.links_displace_images
        )
        turn = self._recorder.begin_turn()
        self.in_turn = True
        try:
            async with self._classify_errors():
                answer = await self._agent.prompt(self.id, blocks)
        finally:
            self.in_turn = False
            self._recorder.end_turn()
        turn.stop_reason, turn.usage = answer.stop_reason, answer.usage
        if answer.usage:
            self._recorder.usage.add_turn(answer.usage, self._plan.harness.usage_scope)
        return turn

    async def steer(self, text: str) -> bool:
        """Put `text` before the model without ending its turn. Returns False if the agent has no way to take it."""
        if command := self._plan.harness.steering_command:
            with suppress(acp.RequestError, ValidationError, ConnectionError):
                await self._agent.prompt(self.id, [schema.TextContentBlock(type="text", text=f"{command} {text}")])
        return bool(command)

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            await self._agent.cancel(self.id)

    @asynccontextmanager
    async def _classify_errors(self) -> AsyncIterator[None]:
        try:
            yield
        except acp.RequestError as error:
            raise AgentFailed(
                self._plan.harness.failures.in_error(error.code, _describe(error), timezone.now())
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            detail = f"The agent's answer is not valid ACP: {'.'.join(map(str, first['loc']))}: {first['msg']}."
            raise AgentFailed(
                Failure(FailureClass.INFRASTRUCTURE if self.id else FailureClass.ENVIRONMENT, detail)
            ) from error
        except ConnectionError as error:
            raise AgentFailed(await self._disconnect_failure()) from error

    async def _disconnect_failure(self) -> Failure:
        if self.transport.overflowed:
            detail = f"The agent sent a message above the limit of {limits.ACP_LINE_BYTES // limits.MIB} MiB."
            return Failure(FailureClass.INFRASTRUCTURE, detail)
        await asyncio.wait([self.transport.stderr_drained], timeout=2)
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self._process.wait, 2)
        status = self._process.returncode
        killed = status is not None and not 0 <= status < 128
        how = (
            "closed its output"
            if status is None
            else f"was killed by signal {abs(status) % 128}"
            if killed
            else f"exited with status {status}"
        )
        if not killed and (
            failure := self._plan.harness.failures.in_output(self.transport.stderr[-1000:], timezone.now())
        ):
            return failure
        if not self.transport.has_spoken and not killed:
            return self._not_an_agent(how)
        return Failure(FailureClass.INFRASTRUCTURE, f"The agent {how}. {self.transport.stderr[-1000:]}".strip())

    def _not_an_agent(self, state: str) -> Failure:
        printed = " ".join(filter(None, (self.transport.garbage, self.transport.stderr[-1000:].strip())))
        detail = (
            f"The agent's command ({self._plan.command.argv[0]}) {state} without speaking ACP. "
            + (f"It printed: {printed}\n" if printed else "")
            + "Correct the Profile's command, or add the files that it needs to the Profile's read_paths, then retry."
        )
        return Failure(FailureClass.ENVIRONMENT, detail)


def _describe(error: acp.RequestError) -> str:
    return f"{error} {json.dumps(error.data, default=str, ensure_ascii=False)}" if error.data else str(error)
