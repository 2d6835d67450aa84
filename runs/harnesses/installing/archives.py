"""Unpacks a downloaded program without writing outside its folder. Python before 3.11.4 has no filter for that."""

import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from works.errors import EnvironmentFault

LIMIT_MB = 4096
MOST_FILES = 100_000
# How Linux's and macOS's programs and scripts begin.
_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"#!")
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, RuntimeError)


@dataclass(frozen=True)
class _Member:
    name: str
    mode: int
    size: int = 0
    content: IO[bytes] | None = None
    links_to: str = ""


def unpack(file: IO[bytes], folder: Path, program: str) -> None:
    """`file` is a zip or tar archive that holds `program`, or the program itself. An error holds only the cause."""
    folder = folder.resolve()
    try:
        _write(_members(file, program), folder)
    except (*_DAMAGED, OSError, ValueError) as error:
        raise EnvironmentFault(f"It could not be unpacked: {str(error).rstrip('.')}.") from error
    if not (folder / program).is_file():
        raise EnvironmentFault(f"It does not hold the program {program}.")
    (folder / program).chmod(0o755)


def _members(file: IO[bytes], program: str) -> Iterator[_Member]:
    file.seek(0)
    start, size = file.read(4), file.seek(0, os.SEEK_END)
    file.seek(0)
    if start.startswith(_PROGRAMS):
        yield _Member(program, 0o755, size, file)
    elif start.startswith(b"PK"):
        yield from _zip_members(file)
    elif tarfile.is_tarfile(file):
        yield from _tar_members(file)
    else:
        raise EnvironmentFault("It is neither a program nor a zip or tar archive.")


def _zip_members(file: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            mode = entry.external_attr >> 16
            with archive.open(entry) as content:
                if stat.S_ISLNK(mode):
                    yield _Member(entry.filename, mode, links_to=content.read(4096).decode())
                elif not entry.is_dir():
                    yield _Member(entry.filename, mode, entry.file_size, content)


def _tar_members(file: IO[bytes]) -> Iterator[_Member]:
    with tarfile.open(fileobj=file) as archive:
        for entry in archive:
            if entry.issym():
                yield _Member(entry.name, entry.mode, links_to=entry.linkname)
            elif entry.isfile() or entry.islnk():
                # A hard link becomes a copy of the archive's own member.
                size = archive.getmember(entry.linkname).size if entry.islnk() else entry.size
                yield _Member(entry.name, entry.mode, size, archive.extractfile(entry))


def _write(members: Iterator[_Member], folder: Path) -> None:
    links, size = {}, 0
    for count, member in enumerate(members, 1):
        name, size = PurePosixPath(member.name), size + member.size
        if name.is_absolute() or ".." in name.parts:
            raise EnvironmentFault(f"Its file {member.name} would be outside its folder.")
        if size > LIMIT_MB << 20 or count > MOST_FILES:
            raise EnvironmentFault(f"It holds more than {LIMIT_MB} MB or {MOST_FILES} files.")
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if member.content is None:
            links[path] = member.links_to
            continue
        with path.open("wb") as target:
            shutil.copyfileobj(member.content, target)
        path.chmod(0o755 if member.mode & 0o100 else 0o644)
    # Links come last, when every folder exists, so that nothing is written through one.
    for path, links_to in links.items():
        path.symlink_to(links_to)
    for path in links:
        if not Path(os.path.realpath(path, strict=True)).is_relative_to(folder):
            raise EnvironmentFault(f"Its link {path.relative_to(folder)} leads outside its folder.")
