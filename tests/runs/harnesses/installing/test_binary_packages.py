"""Installing a program that is downloaded, and installing without running a package's code."""

import hashlib
import io
import subprocess
import tarfile

import pytest

from runs.harnesses.acp_registry.registry import RegistryEntry
from runs.harnesses.installing import archives
from runs.harnesses.installing.download import download
from runs.harnesses.installing.packages import this_platform
from runs.harnesses.reading import harness_from
from tests.support.servers.downloads import entry, tar_of, zip_of
from works.errors import EnvironmentFault

PROGRAM = b"#!/bin/sh\necho started\n"
FILES = {"bin/acme": PROGRAM}


def acme(url, platform=None, **build):
    package = {"binary": "acme", "version": "1.0", "builds": {platform or this_platform(): {"url": url, **build}}}
    return harness_from("acme", {"package": package, "program": "bin/acme", "home_paths": []})


@pytest.mark.parametrize(
    "content",
    [
        PROGRAM,
        zip_of(FILES),
        tar_of(FILES),
        tar_of(FILES, "bz2"),
        tar_of({"./lib/real": PROGRAM}, links=[("bin/acme", "../lib/real", tarfile.SYMTYPE)]),
    ],
    ids=["bare", "zip", "gz", "bz2", "linked"],
)
def test_each_kind_of_download_becomes_a_program_that_starts(downloads, tmp_path, content):
    moved = downloads.serve("moved", downloads.serve("acme", content))
    harness = acme(moved, sha256=hashlib.sha256(content).hexdigest().upper())

    harness.package.install(tmp_path, print)

    assert subprocess.check_output(harness.command(tmp_path)) == b"started\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "status 404"),
        (b"<html>Sign in</html>", "neither a program nor"),
        (tar_of(FILES)[:40], "could not be unpacked|neither a program nor"),
        (zip_of(FILES)[:40], "could not be unpacked"),
        (zip_of({"other": PROGRAM, ".installed": b""}), "does not hold the program bin/acme"),
        (zip_of(FILES | {"../../../kept": b"x"}), "outside its folder"),
        (tar_of(FILES | {"../../../kept": b"x"}), "outside its folder"),
        (tar_of(FILES | {"up/kept": b"x"}, links=[("up", "../../..", tarfile.SYMTYPE)]), "could not be unpacked"),
        (tar_of({}, links=[("bin/acme", "../../../../kept", tarfile.SYMTYPE)]), "leads outside its folder"),
        (tar_of({}, links=[("bin/acme", "../../../kept", tarfile.LNKTYPE)]), "could not be unpacked"),
        (tar_of(FILES | {"zeros": bytes(2 << 20)}), "more than 1 MB"),
        ("ftp://127.0.0.1/acme", "must start with https"),
    ],
    ids=range(12),
)
def test_a_bad_download_is_refused_and_leaves_nothing(downloads, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(archives, "LIMIT_MB", 1)
    (kept := tmp_path / "kept").write_text("mine")
    package, root = acme(downloads.serve("acme", content)).package, tmp_path / "harnesses"

    with pytest.raises(EnvironmentFault, match=f"Installing acme 1.0 from .* failed. .*({cause})"):
        package.install(root, print)

    assert [path.name for path in (root / "acme").iterdir()] == [".lock"]
    assert (kept.read_text(), kept.stat().st_mode & 0o111) == ("mine", 0)


def test_another_checksum_or_platform_is_refused(downloads, tmp_path):
    url = downloads.serve("acme", PROGRAM)

    with pytest.raises(EnvironmentFault, match="SHA-256 is not"):
        acme(url, sha256="0" * 64).package.install(tmp_path, print)
    with pytest.raises(EnvironmentFault, match="no build for this machine"):
        acme(url, "plan9-x64").package.install(tmp_path, print)


def test_a_download_ends_at_its_time_limit(downloads):
    with pytest.raises(EnvironmentFault, match="took more than 0 s"):
        download(downloads.serve("acme", PROGRAM), io.BytesIO(), limit_mb=1, limit_s=0)


def test_progress_comes_in_a_few_steps(downloads, tmp_path):
    lines = []

    acme(downloads.serve("acme", PROGRAM + bytes(25 << 20))).package.install(tmp_path, lines.append)

    steps = ["Downloading acme 1.0", "Downloading acme 1.0: 10 of 25 MB", "Downloading acme 1.0: 20 of 25 MB"]
    assert lines == [*steps, "Unpacking acme 1.0"]


def test_no_code_of_the_registrys_python_package_runs_while_it_is_installed(tmp_path, monkeypatch):
    (index := tmp_path / "index").mkdir()
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_FIND_LINKS", str(index))
    code = f"import os; os.mkdir({str(tmp_path / 'ran')!r})\n".encode()
    about = b"Metadata-Version: 2.1\nName: acme\nVersion: 1.2.3\n"
    backend = b'[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    source = {"PKG-INFO": about, "pyproject.toml": backend, "backend.py": code}
    (index / "acme-1.2.3.tar.gz").write_bytes(tar_of({f"acme-1.2.3/{name}": data for name, data in source.items()}))
    package = harness_from("acme", RegistryEntry(**entry(uvx={"package": "acme==1.2.3"})).agent_file()).package

    with pytest.raises(EnvironmentFault, match=r"Installing acme 1\.2\.3 failed"):
        package.install(tmp_path, print)
    wheel = {"METADATA": about, "WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\n", "RECORD": b""}
    wheel = {f"acme-1.2.3.dist-info/{name}": data for name, data in wheel.items()}
    (index / "acme-1.2.3-py3-none-any.whl").write_bytes(zip_of(wheel | {"acme.pth": code, "acme.py": b""}))
    package.install(tmp_path, print)

    assert package.is_installed(tmp_path)
    assert not (tmp_path / "ran").exists()
