"""The base class that each harness implements, with the inputs and outputs of its configuration."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit

from django.utils import timezone
from pydantic import AfterValidator, ConfigDict

from runs.acp.tools import ToolCall
from runs.acp.turn import Turn, UsageScope
from runs.acp.usage_windows import Window
from runs.failures import Failure
from runs.harnesses.installing.packages import DescribedPackage
from runs.harnesses.own_setup import OwnSetup
from runs.harnesses.retries import Retry, TurnSoFar
from runs.harnesses.sign_in import SignInMethod, TokenEndpoint
from runs.harnesses.wording import SHARED_WORDING, Wording
from works.config.capabilities import Support
from works.errors import Invalid
from works.models import Profile
from works.vocabulary import Capability

# The variable that carries the key to agents whose configuration names one.
KEY_VARIABLE = "AGENTBOX_MODEL_KEY"
DEFAULT_RETRIES = 2
TESTED = {
    "contract": "Agent-Box's tests run whole Works with this version, against a scripted model.",
    "handshake": "Agent-Box's tests start this version, but run no Work with it.",
    "untested": "Agent-Box's tests have never run it.",
}


def inside(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not parts or parts[0] in ("/", "~") or ".." in parts:
        raise ValueError(f"“{path}” must be a relative path such as .agent/auth.json, without ~ or ..")
    return str(PurePosixPath(path))


def _literal(path: str) -> str:
    if set(path) & set("$*?{"):
        raise ValueError(f"“{path}” would be taken literally. Name the file or folder, without a variable or pattern")
    return path


Inside = Annotated[str, AfterValidator(inside)]
# A path to hide. A pattern or variable would match nothing, and silently leave the real path readable.
Hidden = Annotated[Inside, AfterValidator(_literal)]


def versioned(url: str) -> str:
    """An endpoint as OpenAI's clients want it: a bare host gets /v1."""
    url = url.rstrip("/")
    return f"{url}/v1" if url and not urlsplit(url).path else url


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def retries_of(profile: Profile) -> int:
    """How often the agent retries a failed model call. With their defaults, some are silent for minutes."""
    return int(profile.options.get("max_retries", DEFAULT_RETRIES))


def through_script(script: Path, argv: list[str]) -> tuple[list[str], list[Path]]:
    """What `Harness.wrap` returns for a Python script of ours that starts `argv`."""
    python = Path(sys.executable).resolve()
    return [str(python), "-I", "-S", str(script), *argv], [script, Path(sys.base_prefix), python]


@dataclass(frozen=True)
class LaunchRequest:
    profile: Profile
    # None means the harness's own sign-in.
    key: str | None
    config_dir: Path
    writes: bool
    # As the session will name them, with Agent-Box's own.
    mcp_servers: Sequence[Any] = ()
    # Whether the sign-in command is started, and not the agent.
    signing_in: bool = False

    @property
    def retries(self) -> int:
        return retries_of(self.profile)

    @property
    def versioned_url(self) -> str:
        return versioned(self.profile.base_url)

    @property
    def native_options(self) -> dict[str, str | bool]:
        """The Profile's options that are the agent's own session options."""
        ours = ("max_retries", "provider", "mode", "unasked_tools", "images")
        options = {name: value for name, value in self.profile.options.items() if name not in ours}
        return {name: value if isinstance(value, bool) else str(value) for name, value in options.items()}


@dataclass(frozen=True)
class Launch:
    env: dict[str, str] = field(default_factory=dict)
    # Agent-Box's policy files, by path in the config folder. The agent cannot change them.
    files: dict[str, str] = field(default_factory=dict)
    mode: str = ""
    select_model: str = ""
    config_options: dict[str, str | bool] = field(default_factory=dict)
    session_meta: dict[str, Any] = field(default_factory=dict)
    # Added to the agent's command, also to a Profile's own.
    arguments: list[str] = field(default_factory=list)


@dataclass(init=False, eq=False)
class Harness:
    """The facts about an agent. A subclass sets them as class attributes, and a file as keys of the same names."""

    __pydantic_config__ = ConfigDict(extra="forbid")

    name: str
    label: str
    description: str = ""
    # How far the tests take this version: through a whole Work, only as far as a session, or nowhere.
    tested: Literal["contract", "handshake", "untested"] = "untested"
    # Whether a new user's first page offers it.
    featured: bool = False
    # Whether a Profile for a local model server uses this agent.
    for_local_models: bool = False
    # Its ids in the ACP registry. The catalogue shows it in place of those entries.
    registry_ids: tuple[str, ...] = ()
    # The name shown in forms, if it differs from `label`.
    title: str = ""
    transport: ClassVar[str] = "acp/stdio"
    package: DescribedPackage | None = None
    # Where the user's own installation keeps its credentials, and the variables that move them. All are hidden from
    # every sandbox.
    home_paths: tuple[Hidden, ...] = ()
    home_variables: tuple[str, ...] = ()
    # Folders of a repository that hold its skills/. Every agent is offered the skills in all of them.
    skill_folders: tuple[Inside, ...] = ()
    failures: Wording = SHARED_WORDING
    # The ways to sign in, the recommended one first.
    sign_in_methods: tuple[SignInMethod, ...] = ()
    # By path in `sign_in_folder`, which is in the config folder. Only these are shared by an account.
    sign_in_files: tuple[Inside, ...] = ()
    sign_in_folder: Inside = ""
    # Two ways to keep agents from refreshing at once: the agent makes the folder `sign_in_folder`.lock before it
    # refreshes, or it can be given another token endpoint.
    locks_to_refresh: bool = False
    token_endpoint: ClassVar[TokenEndpoint | None] = None
    # The model's hosts when the Profile names no endpoint, and the extra hosts that a signed-in agent calls.
    model_hosts: tuple[str, ...] = ()
    sign_in_hosts: tuple[str, ...] = ()
    # Variables that the agent would take for its key, in place of the Profile's key or sign-in.
    key_variables: tuple[str, ...] = ()
    # Prefixes of the variables that configure the agent. Only a Profile may set those.
    variable_prefixes: tuple[str, ...] = ()
    # Folders of the repository from which the agent would take hooks, commands or permissions.
    untrusted_folders: tuple[Hidden, ...] = ()
    # Instruction files that the agent loads by itself. The others are included in the prompt.
    reads_itself: tuple[str, ...] = ()
    own_setup: OwnSetup | None = None
    # OpenTelemetry's name for the provider whose API the agent speaks, if it speaks only one.
    gen_ai_provider: str = ""
    usage_scope: UsageScope = "turn"
    # Whether a resumed session's cost includes what earlier processes reported.
    cost_survives_resume: bool = True
    # Whether the agent drops the images of a prompt that also links to a file.
    links_displace_images: bool = False
    # Whether `configure` gives the agent the Profile's model. Otherwise only the session can select it.
    configures_model: bool = True
    # Whether to call ACP's `authenticate` when the agent asks for it. Not where `configure` sets up the sign-in.
    needs_authenticate: bool = False
    # How long the agent waits for an answer to a permission request. None means no timeout.
    approval_patience_s: int | None = None
    takes_mcp_servers: bool = True
    # Whether `configure` has no way to allow `note` and `report`, so that their requests must be recognised.
    asks_for_own_tools: bool = False
    # The command with which a prompt reaches a running turn. Without one, that turn has to be cancelled.
    steering_command: str = ""
    # Whether the agent runs its commands in a bubblewrap of its own, inside ours.
    nests_sandbox: bool = False

    def command(self, root: Path) -> list[str]:
        """Return the command that starts the agent. `root` is the folder of installed harnesses."""
        raise NotImplementedError

    def wrap(self, argv: list[str]) -> tuple[list[str], list[Path]]:
        """Return the command that speaks ACP for `argv`, and the extra paths that it must be able to read."""
        return argv, []

    def sign_in_command(self, root: Path, profile: Profile, config_dir: Path | None = None) -> list[str]:
        raise NotImplementedError

    def add_sign_in(self, stored: Any, new: Any) -> Any:
        """Return a sign-in file's content after a new sign-in. One file may serve several providers."""
        return new

    def configure(self, request: LaunchRequest) -> Launch:
        raise NotImplementedError

    def validate(self, profile: Profile) -> None:
        if "mode" in profile.options:
            raise Invalid(
                "options", "Agent-Box sets the mode, so that approvals reach you. Use approval_policy instead."
            )

    def model_setting(self, offered: str) -> str:
        """Convert a model id that the agent offers into the value for a Profile's `model`."""
        return offered

    def unasked_tools(self, profile: Profile) -> str:
        """Describe what the agent runs without asking for approval, other than reads."""
        return ""

    def capabilities(self, profile: Profile) -> dict[str, Support]:
        version = self.package.version if self.package and not profile.command else ""
        is_tested = bool(version) and self.tested == "contract"

        def offered(scope: str) -> Support:
            evidence = "Tested with this version." if is_tested else "Part of ACP, which the handshake confirms."
            return Support("available", self.name, version, scope, evidence)

        unasked = self.unasked_tools(profile)
        return {
            Capability.HEADLESS: offered("ACP over standard input and output"),
            Capability.WORKSPACE_READ: offered("the worktree"),
            Capability.WORKSPACE_WRITE: offered("the worktree"),
            Capability.TERMINAL: offered("its own shell"),
            Capability.MCP: offered("the Profile's servers"),
            Capability.USER_APPROVAL: (
                Support("degraded", self.name, version, "some tools", f"{self.label} does not ask before {unasked}.")
                if unasked
                else offered("edits, commands and MCP tools" if is_tested else "the tools that the agent asks about")
            ),
        }

    def refine_tool_call(self, call: ToolCall, meta: dict[str, Any]) -> None:
        """Fill in details of the call that this agent reports in non-standard fields, and its `own_tool`."""

    def failure_in(self, turn: Turn) -> Failure | None:
        """Return the provider's error, if any, from a turn that ended normally but has no report."""
        return self.failures.in_last_words(turn.last_words, timezone.now())

    def logged_failure(self, so_far: TurnSoFar) -> Failure | None:
        """Like `failure_in`, for an agent that records the error only in its files. It may wait for them."""
        return None

    def pending_retry(self, so_far: TurnSoFar) -> Retry | None:
        """Return the failed model call that the agent is waiting to repeat, if any."""
        return None

    def usage_windows(self, so_far: TurnSoFar) -> list[Window]:
        """Return the subscription usage that the agent recorded during the turn, but did not send over ACP."""
        return []
