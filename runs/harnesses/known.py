"""The harnesses by name: those that are built in, and those that files in the home describe."""

import os
from collections.abc import ItemsView, Iterator, MutableMapping, ValuesView
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from runs.harnesses.base import Harness, Launch, LaunchRequest
from runs.harnesses.command import Command
from runs.harnesses.custom import Custom
from runs.harnesses.reading import read_harness, still_hidden
from works import home
from works.errors import EnvironmentFault, Invalid
from works.models import Profile

BUILT_IN = Path(__file__).with_name("built_in")
_GENERIC = {harness.name: harness for harness in (Custom(), Command())}


class Undescribed(Harness):
    """Stands in for an agent whose file is gone or wrong, so that its Profiles and Attempts can still be shown."""

    def __init__(self, name: str, problem: str) -> None:
        self.name = self.label = name
        self.problem = problem

    def command(self, root: Path) -> list[str]:
        raise EnvironmentFault(f"{self.problem} Fix that, then retry.")

    def configure(self, request: LaunchRequest) -> Launch:
        raise EnvironmentFault(f"{self.problem} Fix that, then retry.")

    def validate(self, profile: Profile) -> None:
        raise Invalid("harness", self.problem)


@dataclass(frozen=True)
class _UserFiles:
    harnesses: dict[str, Harness]
    # By name, why a file was refused.
    problems: dict[str, str]
    # For each refused file, its `home_paths` and `home_variables`, which must still be hidden.
    refused: list[dict[str, list[str]]]


@cache
def built_in() -> dict[str, Harness]:
    found = map(read_harness, sorted(BUILT_IN.glob("*.toml")))
    return {harness.name: harness for harness in sorted(found, key=lambda harness: not harness.featured)}


@lru_cache(maxsize=1)
def _read_user_files(files: tuple[tuple[str, int, int], ...]) -> _UserFiles:
    own = _UserFiles({}, {}, [])
    for path in (Path(file[0]) for file in files):
        try:
            if path.stem in _GENERIC:
                raise EnvironmentFault(f"{path} has a name that is taken. Rename it.")
            own.harnesses[path.stem] = harness = read_harness(path)
            harness.tested = "untested"
        except EnvironmentFault as error:
            own.problems[path.stem] = error.detail
            own.refused.append(still_hidden(path))
    return own


def _user_files() -> _UserFiles:
    """A changed file counts at once, in every process."""
    files = []
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(home.agent_files()) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                if entry.name.endswith(".toml") and not entry.name.startswith("."):
                    files.append((entry.path, entry.stat().st_mtime_ns, entry.stat().st_size))
    return _read_user_files(tuple(sorted(files)))


class KnownHarnesses(MutableMapping[str, Harness]):
    """A file in the home takes the place of a built-in one of the same name."""

    def __init__(self) -> None:
        self._added: dict[str, Harness] = {}

    def _all(self) -> dict[str, Harness]:
        own = _user_files()
        usable = {name: each for name, each in (built_in() | own.harnesses).items() if name not in own.problems}
        return usable | _GENERIC | self._added

    @property
    def problems(self) -> dict[str, str]:
        return _user_files().problems

    def every(self, key: str) -> list[str]:
        """The entries of one list in all files, also in the built-in ones that a user's file has replaced."""
        harnesses = (*built_in().values(), *self._all().values())
        lists = [getattr(harness, key) for harness in harnesses] + [each.get(key, ()) for each in _user_files().refused]
        return list(dict.fromkeys(entry for entries in lists for entry in entries))

    def __getitem__(self, name: str) -> Harness:
        """A stored name may have lost its file, so this gives a stand-in where `get` gives None."""
        gone = f"There is no agent named {name}: {home.agent_files() / name}.toml is missing."
        return self._all().get(name) or Undescribed(name, self.problems.get(name, gone))

    def get(self, name: str, default: Any = None) -> Any:
        return self._all().get(name, default)

    def items(self) -> ItemsView[str, Harness]:
        return self._all().items()

    def values(self) -> ValuesView[Harness]:
        return self._all().values()

    def __contains__(self, name: object) -> bool:
        return name in self._all()

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __setitem__(self, name: str, harness: Harness) -> None:
        self._added[name] = harness

    def __delitem__(self, name: str) -> None:
        del self._added[name]
