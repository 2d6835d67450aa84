"""Makes the path of the user's checkout lead to the worktree's files.

PATH, an editable install, `npm link` or a script can all name the checkout. A check would then test the user's code.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

# Bubblewrap takes 9,000 arguments. Entries beyond this many are left out.
MAX_ENTRIES = 1500

_PACKAGE_FOLDERS = (".venv", "venv", "node_modules")

Mount = tuple[Path, list[str | Path]]


@dataclass(frozen=True)
class Redirect:
    checkout: Path
    tree: Path
    # The Project's folder in the checkout.
    subpath: str = ""

    def mounts(self, others: Collection[Path]) -> dict[Path, list[str | Path]]:
        """Cover the checkout with links into the worktree, except at the mounts in `others` and installed packages."""
        on_path = [Path(entry) for entry in os.get_exec_path() if self.covers(Path(entry))]
        environments = [each for entry in on_path for each in (entry, *entry.parents) if _holds_packages(each)]
        environments += (
            path
            for name in _PACKAGE_FOLDERS
            for path in self.checkout.glob(f"[!.]*/{name}")
            if not _holds_packages(path.parent)
        )
        below = [*others, *environments, self.checkout / self.subpath / "entry"]
        expanded = {parent for path in below if self.covers(path) for parent in path.parents}
        entries = list(self._entries(self.checkout, expanded, others))[:MAX_ENTRIES]
        return {self.checkout: ["--tmpfs", self.checkout], **dict(entries)}

    def covers(self, path: Path) -> bool:
        return path.is_relative_to(self.checkout)

    def in_tree(self, path: str) -> str:
        return str(self.tree / Path(path).relative_to(self.checkout)) if self.covers(Path(path)) else path

    def _entries(self, folder: Path, expanded: set[Path], others: Collection[Path]) -> Iterator[Mount]:
        in_tree = Path(self.in_tree(str(folder)))
        ours = _names(in_tree)
        for name in sorted(ours | _names(folder)):
            path = folder / name
            # Settings such as .env, and dependencies, are not the Work's code. The worktree's own replace them.
            stays = name not in ours and (name.startswith(".") or _holds_packages(path))
            if path in others:
                continue
            if stays and path.is_symlink():
                yield path, ["--symlink", path.readlink(), path]
            elif stays:
                yield path, ["--ro-bind-try", path, path]
            elif path in expanded:
                yield from self._entries(path, expanded, others)
            else:
                yield path, ["--symlink", in_tree / name, path]


def _names(folder: Path) -> set[str]:
    """List a folder, but not through a link, which an agent could point at a hidden folder."""
    try:
        return set(os.listdir(folder)) if os.path.realpath(folder) == str(folder) else set()
    except OSError:
        return set()


def _holds_packages(path: Path) -> bool:
    return path.name == "node_modules" or any(os.path.exists(path / sign) for sign in ("pyvenv.cfg", "conda-meta"))
