"""A harness that starts and configures its agent as a file describes. docs/adding-agents.md lists the keys."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import BaseModel, Field, JsonValue

from runs.acp.tools import ToolCall
from runs.harnesses.base import Harness, Inside, Launch, LaunchRequest, dig, retries_of, versioned
from runs.harnesses.installing.packages import NODE, this_platform
from runs.harnesses.own_tools import OWN_TOOL_NAMES, own_tool_in
from runs.harnesses.placeholders import fill, holds, merged, names_in
from works import home
from works.config.capabilities import Support
from works.errors import EnvironmentFault, Invalid
from works.models import Profile
from works.vocabulary import Capability

# The provider that a Profile's endpoint becomes, for an agent whose models are named provider/model.
OWN_PROVIDER = "agentbox"


class Settings(BaseModel, frozen=True, extra="forbid"):
    """What the agent is started with. Any text can hold placeholders."""

    arguments: tuple[str, ...] = ()
    # A table is passed as JSON.
    env: dict[str, JsonValue] = Field(default_factory=dict)
    # A table is written as TOML if the name ends so, and otherwise as JSON, which is also YAML.
    files: dict[Inside, JsonValue] = Field(default_factory=dict)
    mode: str = ""
    select_model: str = ""
    config_options: dict[str, str | bool] = Field(default_factory=dict)
    session_meta: dict[str, JsonValue] = Field(default_factory=dict)


class Conditional(Settings, frozen=True):
    condition: Annotated[str, Field(alias="if")]


_NO_SETTINGS = Settings()


@dataclass(init=False, eq=False)
class Described(Harness):
    quirks: str = ""
    # A path in the package, or without a package a program on the PATH. By default, the package's only program.
    program: str = ""
    arguments: tuple[str, ...] = ()
    # The program that signs in, if it is another one.
    sign_in_program: str = ""
    sign_in_arguments: tuple[str, ...] = ()
    launch: Settings = _NO_SETTINGS
    when: tuple[Conditional, ...] = ()
    # The required fields of a Profile, each with the error to show if it is missing.
    needs: Mapping[Literal["model", "base_url", "api_key_env"], str] | None = None
    # Whether a model is named provider/model, unless the Profile has an endpoint.
    model_names_provider: bool = False
    # What it runs without asking, other than reads. None means that nobody has found out.
    does_not_ask_before: str | None = None
    # The keys that lead to a tool's name in a call's `_meta`. Without them, our own tools are known by their titles.
    tool_name_at: tuple[str, ...] = ()
    # Its first group finds the Profile's `model` in an id that the agent offers.
    model_in_id: re.Pattern[str] | None = None
    needs_authenticate: bool = True
    asks_for_own_tools: bool = True

    @property
    def templates(self) -> list[dict[str, Any]]:
        return [each.model_dump(exclude_unset=True, exclude={"condition"}) for each in (self.launch, *self.when)]

    def uses(self, *placeholders: str) -> bool:
        return not set(placeholders).isdisjoint(names_in(self.templates))

    @property
    def takes_endpoint(self) -> bool:
        return self.uses("endpoint", "endpoint_v1", "endpoint_root")

    def values(self, profile: Profile) -> dict[str, Any]:
        """The placeholders' values that depend only on the Profile."""
        provider, model_name = profile.options.get("provider"), profile.model
        if self.model_names_provider:
            provider, _, model_name = (OWN_PROVIDER, "", model_name) if profile.base_url else model_name.partition("/")
        endpoint = profile.base_url.rstrip("/")
        return {
            **self._machine_values(home.harnesses()),
            "model": profile.model,
            "provider": provider,
            "model_name": model_name,
            "endpoint": endpoint,
            "endpoint_v1": versioned(endpoint),
            "endpoint_root": endpoint.removesuffix("/v1"),
            "key_variable": profile.api_key_env,
            "retries": retries_of(profile),
            "tries": retries_of(profile) + 1,
        }

    def _machine_values(self, root: Path) -> dict[str, Any]:
        return {
            "platform": this_platform(),
            "package_dir": self.package and str(self.package.folder(root)),
            "node": str(NODE.bin(root) / "node"),
        }

    def command(self, root: Path) -> list[str]:
        return self._command(root, [self.program, *self.arguments], self._machine_values(root))

    def sign_in_command(self, root: Path, profile: Profile, config_dir: Path | None = None) -> list[str]:
        template = [self.sign_in_program or self.program, *self.sign_in_arguments]
        values = self.values(profile) | self._machine_values(root) | {"config_dir": config_dir and str(config_dir)}
        return self._command(root, template, values)

    def _command(self, root: Path, template: list[str], values: dict[str, Any]) -> list[str]:
        if not (filled := fill({"words": template}, values)):
            lacking = ", ".join(name for name in names_in(template) if not values.get(name))
            raise EnvironmentFault(f"The command of {self.label} needs a value for {lacking}.")
        program, *words = map(str, filled["words"])
        if not self.package:
            return [program, *words]
        start = self.package.command(root, program)
        # npm skips a build for this platform that it can't find, and still succeeds.
        if self.package.is_installed(root) and not Path(start[-1]).exists():
            raise EnvironmentFault(
                f"{self.label} is installed, but {start[-1]} is missing. There may be no build for this machine. "
                f"To install it again, remove {self.package.folder(root)}."
            )
        return [*start, *words]

    def configure(self, request: LaunchRequest) -> Launch:
        profile = request.profile
        values = self.values(profile) | {"key": request.key, "config_dir": str(request.config_dir)}
        values |= {"writes": request.writes, "secret": secrets.token_urlsafe(), "signing_in": request.signing_in}
        # If the file says nothing of the key, the agent must look for it under the name that the Profile gives.
        key = {} if self.uses("key") else fill({"env": {"{{key_variable}}": "{{key}}"}}, values)
        values["mcp_servers"], variables = _as_config(request.mcp_servers if self.uses("mcp_servers") else ())
        launch, *conditionals = self.templates
        settings = merged(merged(key, {"env": variables}), fill(launch, values))
        for when, template in zip(self.when, conditionals, strict=True):
            if holds(when.condition, values):
                settings = merged(settings, fill(template, values))
        return Launch(
            env={name: _as_text(value) for name, value in settings.get("env", {}).items()},
            files={name: _as_text(value, name) for name, value in settings.get("files", {}).items()},
            mode=settings.get("mode", ""),
            select_model=settings.get("select_model", "" if self.configures_model else profile.model),
            config_options=settings.get("config_options", {}) | request.native_options,
            session_meta=settings.get("session_meta", {}),
            arguments=[str(word) for word in settings.get("arguments", ())],
        )

    def validate(self, profile: Profile) -> None:
        super().validate(profile)
        for name, message in (self.needs or {}).items():
            if not getattr(profile, name):
                raise Invalid(name, message)
        if profile.base_url and not self.takes_endpoint:
            raise Invalid("base_url", f"Agent-Box knows no way to point {self.label} at another endpoint.")
        # With no model it would send the code to a hosted one of its own choice.
        if self.model_names_provider and not (profile.model and (profile.base_url or "/" in profile.model)):
            raise Invalid("model", f"{self.label} needs a model: its name at your endpoint, or else provider/model.")

    def model_setting(self, offered: str) -> str:
        if self.model_in_id and (found := self.model_in_id.fullmatch(offered)) and found.groups():
            return found[1]
        return offered.removeprefix(f"{OWN_PROVIDER}/") if self.model_names_provider else offered

    def unasked_tools(self, profile: Profile) -> str:
        return self.does_not_ask_before or ""

    def capabilities(self, profile: Profile) -> dict[str, Support]:
        offered = super().capabilities(profile)
        if self.does_not_ask_before is None:
            evidence = f"It is not known whether {self.label} asks before it runs a tool."
            offered[Capability.USER_APPROVAL] = Support("unsupported", self.name, "", "all tools", evidence)
        return offered

    def refine_tool_call(self, call: ToolCall, meta: dict[str, Any]) -> None:
        if not self.tool_name_at:
            call.own_tool = own_tool_in(call)
        elif name := dig(meta, *self.tool_name_at):
            call.own_tool = OWN_TOOL_NAMES.get(str(name), "")


def _as_config(servers: Sequence[Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The servers that are commands, by name. Their variables may be secrets, so the table only refers to them."""
    table: dict[str, Any] = {}
    variables: dict[str, str] = {}
    for server in (each for each in servers if hasattr(each, "command")):
        table[server.name] = {"command": server.command, "args": server.args, "env": {}}
        for entry in server.env:
            variables[name := f"AGENTBOX_MCP_{len(variables)}"] = entry.value
            table[server.name]["env"][entry.name] = f"${{{name}}}"
    return table, variables


def _as_text(value: Any, file_name: str = "") -> str:
    if isinstance(value, str):
        return value
    return tomli_w.dumps(value) if PurePosixPath(file_name).suffix == ".toml" else json.dumps(value)
