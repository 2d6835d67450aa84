"""Reads, writes and removes files in folders that an agent can write to, without following symlinks there."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from works.system.terminal import without_escapes


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".writing-", delete=False) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, path)


def clear_path(root: Path, relative: str) -> Path:
    """Remove whatever is at `root/relative`, and make its parents real folders, replacing any symlink or file."""
    path = root
    for part in Path(relative).parts[:-1]:
        path /= part
        if path.is_symlink() or path.is_file():
            path.unlink()
    path.mkdir(parents=True, exist_ok=True)
    remove(root / relative)
    return root / relative


def write_inside(root: Path, relative: str, content: bytes) -> Path:
    write_atomically(path := clear_path(root, relative), content)
    return path


def is_plain_file_inside(root: Path, relative: str) -> bool:
    path = root.resolve() / relative
    return path.resolve() == path and path.is_file()


def read_inside(root: Path, relative: str, limit: int) -> bytes | None:
    """Read a plain file of at most `limit` bytes, or return None. Safe while an agent runs."""
    with suppress(OSError), _folder_of(root, relative) as (folder, name):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
                return os.read(descriptor, limit)
        finally:
            os.close(descriptor)
    return None


def replace_inside(root: Path, relative: str, content: bytes) -> None:
    """Write the file atomically. Its folder must exist. Safe while an agent runs."""
    with _folder_of(root, relative) as (folder, name):
        draft = f".writing-{os.urandom(8).hex()}"
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
                file.write(content)
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            os.unlink(draft, dir_fd=folder)
            raise


def unlink_inside(root: Path, relative: str) -> None:
    """Safe while an agent runs."""
    with suppress(OSError), _folder_of(root, relative) as (folder, name):
        os.unlink(name, dir_fd=folder)


@contextmanager
def _folder_of(root: Path, relative: str) -> Iterator[tuple[int, str]]:
    """Yield the open folder of a file and the file's name, following no link below `root`."""
    *parents, name = Path(relative).parts
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in parents:
            outer, folder = folder, os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(outer)
        yield folder, name
    finally:
        os.close(folder)


def remove(path: Path) -> None:
    """Remove a file, link or folder if it exists, including the read-only folders that package caches create."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    for parent, folders, _ in os.walk(path):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(0o700)
    shutil.rmtree(path)


def tail(path: Path, size: int) -> str:
    """The end of a log, as plain text."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return without_escapes(file.read(size).decode(errors="replace"))
