"""Reads the sign-in methods that an agent offers in its handshake."""

import re
from collections.abc import Iterable
from typing import Any

from acp import schema

MOST_OFFERED = 8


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
