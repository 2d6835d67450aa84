"""Actions to fetch the ACP registry, and to add one of its agents."""

import hashlib
import io
from collections.abc import Callable

import tomli_w
from django.conf import settings
from django.db import transaction

from runs.harnesses.acp_registry.catalogue import known_names, stored_index
from runs.harnesses.acp_registry.registry import read_index
from runs.harnesses.installing.download import download
from works import home, ledger
from works.actor import Actor
from works.errors import EnvironmentFault, Invalid, WrongState
from works.masking import without_credentials
from works.system import files

UNTESTED_WARNING = (
    "This is a third party's program, which Agent-Box has not tested. It runs in the sandbox, "
    "where it can read your code and the keys that you give it, and may not ask before it acts."
)
_HEADER = """\
# From the ACP registry. This file is yours to change, and a later fetch leaves it alone.
# home_paths and untrusted_folders are guessed from its name. Correct them if it keeps its sign-in or hooks elsewhere.

"""


def fetch_registry(*, actor: Actor) -> Callable[[], None]:
    """Downloads the index, which must not happen in a transaction, and returns the action that stores it."""
    actor.require_owner("fetch the registry")
    address, received = without_credentials(settings.AGENTBOX_REGISTRY_URL), io.BytesIO()
    try:
        download(settings.AGENTBOX_REGISTRY_URL, received, limit_mb=5, limit_s=20)
        index = read_index(received.getvalue())
    except (EnvironmentFault, ValueError) as error:
        kept = " The earlier copy is kept." if home.registry_copy().exists() else ""
        raise EnvironmentFault(f"The registry at {address} could not be fetched. {error}{kept}") from error

    @transaction.atomic
    def store() -> None:
        facts = {"address": address, "agents": len(index.entries), "skipped": index.skipped}
        ledger.note_about("registry", "registry", "fetched", actor, new=facts)
        files.write_atomically(home.registry_copy(), received.getvalue())

    return store


@transaction.atomic
def add_from_registry(*, name: str, actor: Actor, version: str = "") -> None:
    """Writes the agent's file, and installs nothing. `version` is the one that the caller was shown."""
    actor.require_owner("add agents")
    if known := known_names().get(name):
        raise WrongState(f"Agent-Box has this agent already, as {known}.")
    index, fetched_at = stored_index()
    if name not in index.entries:
        raise Invalid("name", f"The registry has no agent {name}." if fetched_at else "Fetch the registry first.")
    try:
        table = index.entries[name].agent_file()
    except ValueError as error:
        raise Invalid("name", f"{name} can't be added. {error}") from error
    if version not in ("", table["package"]["version"]):
        raise WrongState(f"The registry now has version {table['package']['version']} of {name}. Look at it again.")
    content, path = (_HEADER + tomli_w.dumps(table)).encode(), home.agent_files() / f"{name}.toml"
    facts = {"package": table["package"], "file_sha256": hashlib.sha256(content).hexdigest()}
    ledger.note_about("harness", name, "added", actor, new=facts)
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise EnvironmentFault(f"{path} could not be written: {error.strerror}.") from error
