"""Request serializers for Projects and Profiles."""

import math
import re
from typing import Any, NoReturn
from urllib.parse import urlsplit

from rest_framework import serializers as s

from agentbox.inputs.fields import (
    LONG_COMMAND,
    VARIABLE,
    YEAR_S,
    Defaults,
    Input,
    SecretOrText,
    SpendingInput,
    distinct_names,
    environment,
    number,
    text,
    texts,
    valid_pattern,
    version,
)
from runs.harnesses import HARNESSES
from works.models import Project
from works.vocabulary import Capability


def _inner_folder(path: str) -> None:
    if path.startswith("/") or {"..", ".git"} & set(path.split("/")) or not path.strip("./"):
        raise s.ValidationError(f"{path} is not a folder inside the repository. Give its path from the root.")


def _resource_name(name: str) -> None:
    if not re.fullmatch(r"[\w .:-]+", name):
        raise s.ValidationError("Use letters, digits, spaces, dots, colons and dashes.")


def _endpoint(url: str) -> None:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError as error:
        raise s.ValidationError(f"This is not an address: {error}.") from error
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise s.ValidationError("Give an address that starts with http:// or https://.")
    if parts.username or parts.password:
        raise s.ValidationError("The address holds a password, which would be stored. Name a key variable instead.")


def _core_count(cpus: float) -> None:
    if not 0.01 <= cpus <= 4096:
        raise s.ValidationError("Give from 0.01 to 4096 cores. For all of them, leave it out.")


class ResourcesInput(Input):
    """What each agent or command may use. A key that is left out has a default that follows the machine's size."""

    memory_mb = number(16, 10**8, allow_null=True)
    processes = number(1, 10**6, allow_null=True)
    cpus = s.FloatField(required=False, allow_null=True, validators=[_core_count], help_text="It only slows a command.")
    disk_mb = number(1, 10**9, allow_null=True, help_text="How much one run may add to the disk.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {name: limit for name, limit in attrs.items() if limit is not None}


class ProjectInput(Defaults):
    path = s.CharField(max_length=4096)
    name = text(200)
    daily_limits = SpendingInput(required=False)
    resources = ResourcesInput(required=False)
    merge_strategy = s.ChoiceField(Project.MergeStrategy.choices, required=False)
    setup_command = text(LONG_COMMAND)
    format_command = text(LONG_COMMAND)
    teardown_command = text(LONG_COMMAND)
    preview_command = text(LONG_COMMAND)
    sockets = texts()
    exclusive = texts(100, validators=[_resource_name])
    build_paths = texts(validators=[_inner_folder])
    test_paths = texts(validators=[valid_pattern])
    known_failures = s.DictField(child=texts(), required=False, help_text="By check, the tests that may fail.")
    try_checks = s.BooleanField(
        required=False,
        help_text="Try a worktree, its setup and checks. By default, on adding it and when a tried setup changes.",
    )
    publish_command = text(LONG_COMMAND)
    publish_env = environment()
    copy_files = texts(validators=[valid_pattern])
    read_paths = texts()
    write_paths = texts()
    allowed_domains = texts(300)
    accepted_gaps = s.ListField(child=s.ChoiceField(Capability.choices), required=False)
    max_agents = number(1, 1000)
    attempt_timeout_s = number(1, YEAR_S)
    attempt_silence_s = number(1, YEAR_S)
    stop_stuck_agents = s.BooleanField(required=False)
    setup_timeout_s = number(1, YEAR_S)
    command_silence_s = number(1, YEAR_S, allow_null=True)
    version = version()


class McpServerInput(Input):
    name = s.RegexField(r"\A[\w-]{1,64}\Z")
    command = s.CharField(required=False, max_length=4096)
    args = texts(LONG_COMMAND, allow_blank=True, trim_whitespace=False)
    env = environment()
    url = s.CharField(required=False, validators=[_endpoint])
    headers = s.DictField(child=SecretOrText(), required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "name" not in attrs or ("command" in attrs) == ("url" in attrs):
            raise s.ValidationError("An MCP server needs a name, and either a command or a url.")
        return attrs


class HarnessField(s.ChoiceField):
    """Each request builds its fields anew, so an agent's file counts as soon as it is there."""

    def __init__(self, *, importable: bool = False, **options: Any) -> None:
        super().__init__([name for name, each in HARNESSES.items() if each.own_setup or not importable], **options)

    def fail(self, key: str, **details: Any) -> NoReturn:
        if key != "invalid_choice":
            super().fail(key, **details)
        raise s.ValidationError(
            HARNESSES.problems.get(str(details["input"])) or f"Use one of {', '.join(self.choices)}."
        )


class ProfileInput(Input):
    name = s.RegexField(
        r"\A\w[\w.-]{0,99}\Z", error_messages={"invalid": "Use letters, digits, dots, dashes and underscores."}
    )
    harness = HarnessField()
    command = texts(LONG_COMMAND, allow_blank=True, trim_whitespace=False)
    model = text(200)
    base_url = s.CharField(required=False, allow_blank=True, max_length=2000, validators=[_endpoint])
    api_key_env = text(200)
    env = environment()
    instructions = text()
    skills = texts()
    mcp_servers = s.ListField(child=McpServerInput(), required=False, validators=[distinct_names])
    options = s.DictField(required=False)
    account = text(200)
    max_agents = number(1, 1000, allow_null=True)
    read_paths = texts()
    version = version()

    def validate_command(self, command: list[str]) -> list[str]:
        if command and not command[0].strip():
            raise s.ValidationError("The first entry must be the program.")
        return command

    def validate_api_key_env(self, name: str) -> str:
        looks_random = re.search(r"(?=[^_]*[a-z])(?=[^_]*\d)[^_]{16}", name)
        if looks_random or not (name == "" or VARIABLE.match(name)):
            raise s.ValidationError(
                "Give the name of the variable that holds the key, such as DEEPSEEK_API_KEY, not the key."
            )
        return name

    def validate_options(self, options: dict[str, Any]) -> dict[str, Any]:
        for name, value in options.items():
            if not isinstance(value, str | int | float) or value in (math.inf, -math.inf):
                raise s.ValidationError(f"{name} must be text, a number, true or false.")
        if options.get("max_retries", 0) not in range(21):
            raise s.ValidationError("max_retries must be a whole number from 0 to 20.")
        return options


class ModelServerInput(Input):
    base_url = s.CharField(max_length=2000, help_text="Such as localhost:11434 or http://gpu-box:8080/v1.")
    api_key_env = text(200)

    validate_api_key_env = ProfileInput.validate_api_key_env

    def validate_base_url(self, typed: str) -> str:
        """Servers print their address in many forms."""
        url = re.sub(r"/(models|chat/completions)$", "", (typed if "://" in typed else f"http://{typed}").rstrip("/"))
        _endpoint(url)
        return url


class LocalModelInput(ModelServerInput):
    model = text(200)
    name = text(100)


class ImportInput(Input):
    source = HarnessField(importable=True, required=False)  # type: ignore[assignment]
