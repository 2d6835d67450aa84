"""Finds the record that a person means: by the start of its id, by its name, or by the folder that they are in."""

import os

from agentbox.client.api import Api, Json, Refused
from works.errors import AgentBoxError

_HAVE_NAMES = ("projects", "schedules", "releases", "portfolios", "templates")


class NotFound(AgentBoxError):
    code = "not_found"


def find(api: Api, kind: str, typed: str, **among: str) -> Json:
    """`kind` is a list's route, such as `works`. A name wins over the start of an id."""
    ways = ("name", "id") if kind in _HAVE_NAMES else ("id",)
    for way in ways if typed.strip() else ():
        if found := api.get(f"{kind}/", limit=6, **among, **{way: typed})["results"]:
            return _only(found, f"“{typed}” fits several {kind}. Use one of these ids:")
    raise NotFound(f"None of the {kind} has {' or '.join(ways).replace('id', 'an id that starts with')} “{typed}”.")


def find_project(api: Api, typed: str | None) -> Json:
    """Without a name or an id, the one that the current folder belongs to."""
    if typed:
        return find(api, "projects", typed)
    here = os.getcwd()
    try:
        found = api.get("projects/", path=here)["results"]
    except Refused as error:
        if error.code != "invalid":
            raise
        raise NotFound(f"{here} is in no repository that Agent-Box can read. Name the Project.") from error
    if not found:
        raise NotFound("This repository is no Project yet. Add it with `agentbox project add`, or name another.")
    return _only(found, "This repository has several Projects. Name one of these:")


def _only(found: list[Json], question: str) -> Json:
    if found[1:]:
        listed = (f"  {each['id']}  {each.get('name') or each.get('title', '')}" for each in found)
        raise NotFound("\n".join([question, *listed]))
    return found[0]
