"""A Project's package caches, which its Works share so that only the first one downloads."""

from pathlib import Path

from works import files, home
from works.models import Project

_FOLDERS = {
    "npm_config_cache": "npm",
    "pnpm_config_store_dir": "pnpm/store",
    "pnpm_config_cache_dir": "pnpm/cache",
    "COREPACK_HOME": "corepack",
    "UV_CACHE_DIR": "uv",
    "PIP_CACHE_DIR": "pip",
    "CARGO_HOME": "cargo",
}


def folder_of(project: Project) -> Path:
    return home.root() / "caches" / project.id


def variables(folder: Path) -> dict[str, str]:
    # The caches are a mount of their own, so nothing can be linked from there.
    return {name: str(folder / below) for name, below in _FOLDERS.items()} | {"UV_LINK_MODE": "copy"}


def tell_older_pnpm(folder: Path, private_home: Path) -> None:
    """Before version 11 it reads only npm's variables, and npm warns about those that it doesn't know."""
    settings = f"store-dir={folder}/pnpm/store\ncache-dir={folder}/pnpm/cache\n"
    files.write_inside(private_home, ".config/pnpm/rc", settings.encode())
