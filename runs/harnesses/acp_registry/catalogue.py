"""Lists every agent that can be chosen: the known ones, and the others in the last fetched copy of the registry."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from django.template.defaultfilters import pluralize

from runs.harnesses import HARNESSES
from runs.harnesses.acp_registry.registry import Index, RegistryEntry, read_index
from runs.harnesses.base import TESTED, Harness
from runs.harnesses.known import built_in
from runs.harnesses.reading import harness_from
from works import home


@dataclass(frozen=True)
class Listing:
    name: str
    label: str
    description: str
    source: Literal["built_in", "home", "registry"]
    tested: str = "untested"
    version: str = ""
    # Where its program comes from.
    origin: str = ""
    installed: bool = False
    # Why it can't be added.
    problem: str = ""
    # For a file in the home, the registry's version if that is another.
    registry_version: str = ""

    @property
    def tested_text(self) -> str:
        return TESTED[self.tested]


@dataclass(frozen=True)
class Catalogue:
    agents: list[Listing]
    fetched_at: datetime | None
    skipped: int

    @property
    def summary(self) -> str:
        count = sum(agent.source == "registry" for agent in self.agents)
        more = f"The registry has {count} more agent{pluralize(count)}."
        return f"{more} {self.skipped} of its entries could not be read." if self.skipped else more


def stored_index() -> tuple[Index, datetime | None]:
    """A copy that is damaged counts as none, and the next fetch replaces it."""
    path = home.registry_copy()
    try:
        return read_index(path.read_bytes()), datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except (OSError, ValueError):
        return Index({}), None


def known_names() -> dict[str, str]:
    """By registry id, the name of the agent that Agent-Box has for it, even if its file is wrong."""
    harnesses = (*HARNESSES.values(), *built_in().values())
    ids = {each: harness.name for harness in harnesses for each in harness.registry_ids}
    return ids | {name: name for name in (*HARNESSES, *HARNESSES.problems)}


def catalogue() -> Catalogue:
    (index, fetched_at), known = stored_index(), known_names()
    agents = [_known(harness, index.entries.get(name)) for name, harness in HARNESSES.items()]
    agents += [_offered(entry) for name, entry in sorted(index.entries.items()) if name not in known]
    return Catalogue(agents, fetched_at, index.skipped)


def _known(harness: Harness, entry: RegistryEntry | None) -> Listing:
    package, is_own = harness.package, (home.agent_files() / f"{harness.name}.toml").exists()
    version = package.version if package else ""
    offered = _offered(entry).version if entry and is_own and entry.id in harness.registry_ids else ""
    return Listing(
        name=harness.name,
        label=harness.title or harness.label,
        description=harness.description,
        source="home" if is_own else "built_in",
        tested=harness.tested,
        version=version,
        origin=package.origin if package else "",
        installed=bool(package and package.is_installed(home.harnesses())),
        registry_version="" if offered == version else offered,
    )


def _offered(entry: RegistryEntry) -> Listing:
    try:
        package = harness_from(entry.id, entry.agent_file()).package
    except ValueError as error:
        return Listing(entry.id, entry.name, entry.description, "registry", version=entry.version, problem=str(error))
    assert package
    return Listing(entry.id, entry.name, entry.description, "registry", version=package.version, origin=package.origin)
