"""Has version managers choose the same tools in a worktree as in the user's checkout."""

import os
import re
from pathlib import Path

from runs.sandbox.system import toolchains
from works.system import files

# A manager looks for these from the current folder upwards. They hold nothing but versions.
VERSION_FILES = (
    *(".tool-versions", ".python-version", ".ruby-version", ".node-version", ".nvmrc", ".go-version", ".java-version"),
)


def copy_version_files(checkout: Path, tree: Path, private_home: Path) -> None:
    """Copy uncommitted version files into the folder above the worktree, so that committed ones override them."""
    for name in VERSION_FILES:
        # A link in the repository could lead to a file that the sandbox hides.
        is_own = os.path.lexists(tree / name) or (checkout / name).is_symlink()
        folders = [*([] if is_own else [checkout]), *checkout.parents]
        files.remove(tree.parent / name)
        if nearest := next((folder / name for folder in folders if os.path.isfile(folder / name)), None):
            files.write_atomically(tree.parent / name, nearest.read_bytes())
        if os.path.isfile(default := Path.home() / name):
            files.write_inside(private_home, name, default.read_bytes())


def variables(cwd: Path, tree: Path, search_path: str) -> dict[str, str]:
    """What a manager's shell hook would do on entering the worktree."""
    roots, first, found = toolchains(), [], {}
    if "MISE_DATA_DIR" in roots:
        # The worktree's mise.toml gets no more than the sandbox gives any other of its files.
        found["MISE_TRUSTED_CONFIG_PATHS"] = str(tree.parent)
        first += [f"{roots['MISE_DATA_DIR']}/shims"] if "MISE_SHELL" in os.environ else []
    if "NVM_DIR" in roots:
        first += _nvm_choice(Path(roots["NVM_DIR"]), cwd, tree.parent)
    return found | ({"PATH": os.pathsep.join([*first, search_path])} if first else {})


def _nvm_choice(nvm: Path, cwd: Path, top: Path) -> list[str]:
    """The `bin` folder that `nvm use` would choose, if that version is installed."""
    folders = [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(top)]
    nearest = next((folder for folder in folders if files.is_plain_file_inside(folder, ".nvmrc")), None)
    wanted = _first_word(nearest / ".nvmrc") if nearest else ""
    for _ in range(5):
        if ".." not in wanted and os.path.isfile(alias := f"{nvm}/alias/{wanted}"):
            wanted = _first_word(Path(alias))
    prefix = "v" if wanted in ("node", "stable") else f"v{wanted.removeprefix('v')}."
    installed = [path for path in nvm.glob("versions/node/v*") if f"{path.name}.".startswith(prefix)]
    installed.sort(key=lambda path: [int(number) for number in re.findall(r"\d+", path.name)])
    return [str(path / "bin") for path in installed[-1:]]


def _first_word(path: Path) -> str:
    return next(iter(re.sub("#.*", "", files.tail(path, 4096)).split()), "")
