"""Turns a Profile into the exact command, environment and sandbox mounts that run its agent."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from acp import schema

from runs.acp.tools import OWN_SERVER, OWN_TOOLS
from runs.agents.inbox import PYTHON_FILES, Inbox
from runs.agents.sign_ins.loan import Loan, LoanMasker
from runs.agents.sign_ins.refresh_lock import RefreshLock
from runs.agents.sign_ins.refresh_relay import RefreshRelay, direct_to_loopback
from runs.agents.sign_ins.store import credentials_of, sign_in_store
from runs.agents.sign_ins.ways import how_to_give_a_key, is_left_to_handshake
from runs.harnesses import HARNESSES
from runs.harnesses.base import Harness, Launch, LaunchRequest
from runs.harnesses.sign_in import SignInMethod
from runs.sandbox.mounts import Confinement, files_of_command, in_private_folders
from runs.sandbox.process import SandboxCommand
from runs.sandbox.system import system_environment
from works import home
from works.config import secrets
from works.config.domains import entry_for
from works.config.environment import Environment, digest_of, resolve_values
from works.credentials import RecognisingMasker
from works.errors import EnvironmentFault
from works.masking import Masker
from works.models import Profile
from works.system import files


@dataclass(frozen=True)
class LaunchContext:
    """Where an agent is to run: a Work's worktree, or an empty folder for a probe or a sign-in."""

    tree: Path
    cwd: Path
    home: Path
    config_dir: Path
    confinement: Confinement
    masker: Masker
    writes: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    project_env: Mapping[str, Any] = field(default_factory=dict)
    work_env: Mapping[str, Any] = field(default_factory=dict)
    inbox: Inbox | None = None
    job: str = ""


@dataclass(frozen=True)
class LaunchPlan:
    profile: Profile
    harness: Harness
    launch: Launch
    command: SandboxCommand
    environment: Environment
    mcp_servers: list[Any]
    config_dir: Path
    uses_sign_in: bool
    masker: RecognisingMasker
    # None if the agent gets no tools of ours.
    inbox: Inbox | None
    # None unless the agent uses its account's sign-in.
    loan: Loan | None
    relay_url: str = ""
    # Waits for a token refresh that is under way. Call it before the agent is ended.
    finish_refresh: Callable[[], None] = lambda: None

    @property
    def hosts(self) -> list[str]:
        """The hosts that the agent may reach even on a limited network: its model, sign-in and MCP servers."""
        profile, harness = self.profile, self.harness
        urls = [
            url
            for url in (profile.base_url, self.relay_url, *(server.get("url") for server in profile.mcp_servers))
            if url
        ]
        return [
            *(() if profile.base_url else harness.model_hosts),
            *(harness.sign_in_hosts if self.uses_sign_in else ()),
            *(entry for url in urls for entry in entry_for(url)),
        ]

    @property
    def digest(self) -> str:
        launch = self.launch
        settings = [launch.files, launch.mode, launch.select_model, launch.config_options, launch.session_meta]
        return digest_of([self.command.argv, self.command.cwd, sorted(self.command.env), settings])

    @contextmanager
    def config_folder(self) -> Iterator["LaunchPlan"]:
        """Write our policy files and the inbox, and lend the account's sign-in. Yields the plan to start with."""
        self.config_dir.mkdir(parents=True, exist_ok=True)
        for name, text in self.launch.files.items():
            files.write_inside(self.config_dir, name, text.encode())
        if self.inbox:
            self.inbox.create()
        with ExitStack() as stack:
            plan = self
            if self.loan:
                stack.enter_context(self.loan.lent())
                if self.harness.locks_to_refresh:
                    plan = replace(self, finish_refresh=stack.enter_context(RefreshLock(self.loan).serving()))
                if endpoint := self.harness.token_endpoint:
                    # Not the Work's variables: the relay runs outside the sandbox.
                    env = system_environment(self.config_dir) | resolve_values(
                        self.profile.env, owner=self.profile.name
                    )
                    url = stack.enter_context(RefreshRelay(self.loan, endpoint, env).serving())
                    env = {**self.command.env, **direct_to_loopback(self.command.env), endpoint.variable: url}
                    plan = replace(plan, command=replace(self.command, env=env), relay_url=url)
            yield plan


class NotSignedIn(EnvironmentFault):
    pass


def is_lent_in_home(profile: Profile) -> bool:
    """Whether its sign-in is files that were found in HOME. Those that its file names go into its config folder."""
    return not HARNESSES[profile.harness].sign_in_files and bool(sign_in_store(profile).names)


def plan_launch(profile: Profile, context: LaunchContext, *, signing_in: SignInMethod | None = None) -> LaunchPlan:
    harness = HARNESSES[profile.harness]
    argv = _command(profile, harness, signing_in, context.config_dir)
    store = sign_in_store(profile)
    stored = credentials_of(store.read())
    key = None if signing_in else _key(profile, harness, signed_in=bool(stored))
    loan = None
    if stored and key is None and not signing_in:
        lent_in = context.home if is_lent_in_home(profile) else context.config_dir
        loan = Loan(store, lent_in, folder=harness.sign_in_folder, job=context.job)
    masked = [*context.masker.secrets, *stored]
    inbox = context.inbox if harness.takes_mcp_servers else None
    mcp_servers = [*(_mcp_server(profile, each) for each in profile.mcp_servers), *([inbox.server] if inbox else [])]
    request = LaunchRequest(profile, key, context.config_dir, context.writes, mcp_servers, bool(signing_in))
    launch = harness.configure(request)

    def without_harness_variables(env: Mapping[str, Any]) -> dict[str, Any]:
        """Drop the harness's variables: a key or endpoint for the project's code must not override the Profile's."""
        return {name: value for name, value in env.items() if not name.startswith(harness.variable_prefixes)}

    environment = Environment.of(
        system=system_environment(context.home),
        agentbox=context.variables,
        project=without_harness_variables(context.project_env),
        profile=profile.env,
        work=without_harness_variables(context.work_env),
        harness={**launch.env, **(signing_in.env if signing_in else {})},
    )
    search_path = environment.values["PATH"]
    if not shutil.which(argv[0], path=search_path) and not shutil.which(context.cwd / argv[0]):
        raise EnvironmentFault(
            f"The program {argv[0]} of the Profile {profile.name} was not found on the worker's PATH, or is not "
            "executable. Install it, or give its full path in the Profile's command, then retry."
        )
    server_files = [
        path
        for server in profile.mcp_servers
        if "command" in server
        for path in files_of_command([server["command"], *server.get("args", [])], search_path)
    ]
    acp_argv, own_files = harness.wrap(argv if signing_in else [*argv, *launch.arguments])
    own_files += PYTHON_FILES if inbox else ()
    folders = [folder for folder in (context.cwd, *context.cwd.parents) if folder.is_relative_to(context.tree)]
    untrusted = [folder / name for folder in folders for name in harness.untrusted_folders]
    # Skills are only text, so they stay readable. Not through a symlink, which could expose a hidden path.
    skills = [path for path in (folder / "skills" for folder in untrusted) if path.resolve() == path]
    programs, redirect = [*files_of_command(argv, search_path), *server_files], context.confinement.redirect
    # A program in the user's checkout is not the Work's code, so it and the files beside it are not redirected.
    kept = [*own_files, *(path.parent for path in programs if path.is_file())]
    in_checkout = [path for path in kept if redirect and redirect.covers(path) and path != redirect.checkout]
    confinement = Confinement(
        readable=[
            home.harnesses(),
            *programs,
            *in_private_folders(own_files),
            *in_checkout,
            *skills,
            *([inbox.path] if inbox else []),
            *map(Path, [*profile.read_paths, *profile.skills]),
            *(context.config_dir / name for name in launch.files),
        ],
        writable=[context.config_dir, context.home, *([inbox.calls] if inbox else [])],
        blanked=untrusted,
    )
    return LaunchPlan(
        profile=profile,
        harness=harness,
        launch=launch,
        command=SandboxCommand(acp_argv, context.cwd, environment.values, context.confinement.plus(confinement)),
        environment=environment,
        mcp_servers=mcp_servers,
        config_dir=context.config_dir,
        uses_sign_in=key is None,
        masker=LoanMasker(masked, loan) if loan else RecognisingMasker(masked),
        loan=loan,
        inbox=inbox,
    )


def _command(profile: Profile, harness: Harness, signing_in: SignInMethod | None, config_dir: Path) -> list[str]:
    if profile.command and not signing_in:
        return list(profile.command)
    if harness.package and not harness.package.is_installed(home.harnesses()):
        raise EnvironmentFault(
            f"{harness.label} is not installed. Run `agentbox harness install {harness.name}`, then retry."
        )
    if signing_in:
        return [*harness.sign_in_command(home.harnesses(), profile, config_dir), *signing_in.arguments]
    return harness.command(home.harnesses())


def _key(profile: Profile, harness: Harness, *, signed_in: bool) -> str | None:
    if profile.api_key_env:
        return secrets.look_up(profile.api_key_env, needed_by=f"The Profile {profile.name}")
    given = resolve_values(
        {name: profile.env[name] for name in harness.key_variables if name in profile.env}, owner=profile.name
    )
    if signed_in or given:
        return next((value for name, value in given.items() if name.endswith("_API_KEY")), None)
    if profile.base_url:
        # A local endpoint takes any key, but the agents insist on having one.
        return "none"
    # The Profile's own variables or command may bring credentials that we know nothing of.
    if profile.env or profile.command or is_left_to_handshake(profile):
        return None
    if not harness.sign_in_methods:
        raise NotSignedIn(f"The Profile {profile.name} has no key. {how_to_give_a_key(profile)} Then retry.")
    raise NotSignedIn(
        f"The Profile {profile.name} has no key and is not signed in. Sign in on its page or with "
        f"`agentbox profile login {profile.name}`. Or name a key variable in its api_key_env, then retry."
    )


def _mcp_server(profile: Profile, server: dict[str, Any]) -> schema.McpServerStdio | schema.HttpMcpServer:
    def pairs(name: str) -> list[Any]:
        values = resolve_values(server.get(name, {}), owner=f"The MCP server {server['name']} of {profile.name}")
        return [{"name": key, "value": value} for key, value in values.items()]

    # Tools under our server's name need no approval. Agents drop or replace the punctuation in a name.
    is_taken = re.fullmatch(
        rf"(mcp)?{OWN_SERVER}(({'|'.join(OWN_TOOLS)}).*)?", re.sub("[^a-z0-9]", "", server["name"].lower())
    )
    name = f"profile_{server['name']}" if is_taken else server["name"]
    if "url" in server:
        return schema.HttpMcpServer(type="http", name=name, url=server["url"], headers=pairs("headers"))
    return schema.McpServerStdio(name=name, command=server["command"], args=server.get("args", []), env=pairs("env"))
