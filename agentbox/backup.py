"""Writes a home's records and artifacts to one zip file, and puts them back."""

import json
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from agentbox.database import copy_database, database_path, kept_copy_path
from works import home
from works.errors import EnvironmentFault

FORMAT = 1
MANIFEST = "manifest.json"
DATABASE = "agentbox.sqlite3"
# By allow-list: the home also holds keys, sign-ins, and agents' own session files.
KEPT = ("works/*/artifacts", "works/*/handoffs", "works/*/logs", "projects/*/artifacts")


def write_backup(destination: Path) -> None:
    if not database_path().exists():
        raise EnvironmentFault(
            f"There are no records in {home.root()}. Is AGENTBOX_HOME set as it is for `agentbox up`?"
        )
    if destination.exists():
        raise EnvironmentFault(f"{destination} exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".agentbox-") as scratch:
        # The database first: every file that it refers to was complete before its record was written.
        copy_database(Path(scratch, DATABASE))
        draft = Path(scratch, "backup.zip")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "version": version("agentbox-work")}))
            archive.write(Path(scratch, DATABASE), DATABASE)
            for folder in KEPT:
                for path in sorted(home.root().glob(f"{folder}/[!.]*")):
                    archive.write(path, path.relative_to(home.root()))
        draft.chmod(0o600)
        draft.replace(destination)


def restore_backup(source: Path, *, replace: bool) -> Path | None:
    """Nothing in the home changes until the whole backup has proved sound. Returns where the old database went."""
    database = database_path()
    if database.exists() and not replace:
        raise EnvironmentFault(f"{home.root()} has records already. Set a new AGENTBOX_HOME, or pass --replace.")
    with tempfile.TemporaryDirectory(dir=home.root(), prefix="restore-") as name:
        unpacked = Path(name)
        _unpack(source, unpacked)
        for folder in KEPT:
            for path in unpacked.glob(f"{folder}/*"):
                target = home.root() / path.relative_to(unpacked)
                # An event log that is here has only grown since.
                if path.parent.name != "logs" or not target.exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    path.replace(target)
        connection.close()
        kept = kept_copy_path("before-restore") if database.exists() else None
        for suffix in ("-wal", "-shm", ""):
            if kept and Path(f"{database}{suffix}").exists():
                Path(f"{database}{suffix}").replace(f"{kept}{suffix}")
        (unpacked / DATABASE).replace(database)
    return kept


def _unpack(source: Path, folder: Path) -> None:
    too_new = EnvironmentFault(f"{source} was written by a newer Agent-Box. Upgrade to restore it.")
    try:
        with zipfile.ZipFile(source) as archive:
            if json.loads(archive.read(MANIFEST))["format"] > FORMAT:
                raise too_new
            archive.getinfo(DATABASE)
            archive.extractall(folder)
        with closing(sqlite3.connect(folder / DATABASE)) as database:
            if (verdict := database.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            if set(database.execute("SELECT app, name FROM django_migrations")) - set(
                MigrationLoader(None).graph.nodes
            ):
                raise too_new
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, sqlite3.DatabaseError) as error:
        raise EnvironmentFault(
            f"{source} is not an Agent-Box backup, or is damaged ({error}). Nothing was changed."
        ) from error
