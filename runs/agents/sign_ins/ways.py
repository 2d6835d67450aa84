"""The ways in which a Profile's agent can be signed in: those in its file, or those that its handshake offered."""

import re
from collections.abc import Iterable
from typing import Any

from acp import schema

from runs.harnesses import HARNESSES
from runs.harnesses.described import Described
from runs.harnesses.sign_in import SignInMethod
from runs.models import Job
from works import home
from works.models import Profile

MOST_OFFERED = 8


def is_left_to_handshake(profile: Profile) -> bool:
    """Whether only the agent itself can say if it needs a sign-in, and how that is done."""
    harness = HARNESSES[profile.harness]
    return (
        isinstance(harness, Described)
        and harness.tested == "untested"
        and not (harness.sign_in_methods or profile.command)
    )


def is_terminal(method: object) -> bool:
    # The SDK reads a method without a type as a terminal one, though ACP's default is `agent`.
    return isinstance(method, schema.AuthMethodTerminal) and "type" in method.model_fields_set


def terminal_methods(offered: Iterable[Any]) -> list[dict[str, Any]]:
    """ACP's terminal methods, except those that name a file: the sandbox would make that file readable."""
    return [
        {
            "name": re.sub(r"[^\w.-]", "-", method.id)[:40] or "terminal",
            "label": "".join(filter(str.isprintable, method.name))[:60] or "Sign in",
            "arguments": method.args or [],
            "env": {name: value for name, value in (method.env or {}).items() if name.isidentifier()},
        }
        for method in offered
        if is_terminal(method) and not any(word.startswith("/") for word in method.args or ())
    ][:MOST_OFFERED]


def methods_of(profile: Profile) -> tuple[SignInMethod, ...]:
    if not is_left_to_handshake(profile):
        return HARNESSES[profile.harness].sign_in_methods
    probes = Job.objects.filter(
        project=None,
        kind=Job.Kind.PROBE,
        arguments__profile=profile.name,
        created_at__gte=profile.created_at,
        result__has_key="sign_in_methods",
    )
    result = probes.order_by("created_at").values_list("result", flat=True).last() or {}
    hint = "If it goes on to its chat afterwards, quit that."
    return tuple(SignInMethod(**each, hint=hint) for each in result.get("sign_in_methods", ()))


def how_to_give_a_key(profile: Profile) -> str:
    name = next(iter(HARNESSES[profile.harness].key_variables), "")
    which = f"Put {name}=your key" if name else "Put the key, under the variable that the agent reads,"
    return f"{which} in {home.secrets_file()}, and name that variable in the Profile's api_key_env."


def how_to_sign_in(profile: Profile, *, has_methods: bool) -> str:
    if has_methods:
        return f"Sign in on the agent's page or with `agentbox profile login {profile.name}`."
    how = f"Give the Profile a key, since Agent-Box knows no sign-in for its agent. {how_to_give_a_key(profile)}"
    return f"{how} Or add sign_in_methods to {profile.harness}.toml." if is_left_to_handshake(profile) else how
