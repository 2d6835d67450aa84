"""Fills in the {{placeholders}} of an agent's file, and evaluates its conditions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Values = Mapping[str, Any]

# The placeholders that are valid in the agent's command, in its sign-in command, and anywhere else.
IN_COMMAND = ("package_dir", "node", "platform")
IN_SIGN_IN = (
    *("model", "provider", "model_name", "endpoint", "endpoint_v1", "endpoint_root", "key_variable"),
    *("config_dir", *IN_COMMAND, "retries", "tries"),
)
NAMES = (*IN_SIGN_IN, "key", "secret", "writes", "mcp_servers", "signing_in")
# After a bar comes the text to use if there is no value.
_PLACEHOLDER = re.compile(r"\{\{ *([\w.-]+) *(?:\|([^{}]*))?\}\}")
_UNSET = (None, "")


class _NoValue(Exception):
    pass


def names_in(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield from (match[1] for match in _PLACEHOLDER.finditer(template))
    elif isinstance(template, dict | list | tuple):
        for part in [*template, *template.values()] if isinstance(template, dict) else template:
            yield from names_in(part)


def fill(table: Mapping[str, Any], values: Values) -> dict[str, Any]:
    """Leaves out each entry that needs a value which is not there. A list is left out as a whole."""
    filled = {}
    for name, template in table.items():
        try:
            filled[str(_filled(name, values))] = _filled(template, values)
        except _NoValue:
            continue
    return filled


def _filled(template: Any, values: Values) -> Any:
    def value_of(match: re.Match[str]) -> Any:
        if values.get(match[1]) not in _UNSET:
            return values[match[1]]
        if match[2] is None:
            raise _NoValue
        return match[2]

    if isinstance(template, dict):
        return fill(template, values)
    if isinstance(template, list | tuple):
        return [_filled(each, values) for each in template]
    if not isinstance(template, str):
        return template
    # A placeholder on its own keeps its type, so that a number stays a number.
    whole = _PLACEHOLDER.fullmatch(template)
    return value_of(whole) if whole else _PLACEHOLDER.sub(lambda match: str(value_of(match)), template)


def merged(base: Any, over: Any) -> Any:
    """Tables are merged and lists are joined. Anything else is replaced."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {name: merged(base.get(name), value) for name, value in over.items()}
    return [*base, *over] if isinstance(base, list) and isinstance(over, list) else over


def terms_of(condition: str) -> list[list[tuple[bool, str]]]:
    """Parses "a and not b or c" into its alternatives. A term is whether the value must be there, and its name."""
    alternatives = (each.split(" and ") for each in " ".join(condition.split()).split(" or "))
    return [[(not term.startswith("not "), term.removeprefix("not ")) for term in terms] for terms in alternatives]


def holds(condition: str, values: Values) -> bool:
    return any(all(bool(values.get(name)) == wanted for wanted, name in terms) for terms in terms_of(condition))
