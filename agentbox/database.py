"""Brings the home's database up to this version, after keeping a copy."""

import fcntl
import sqlite3
from contextlib import closing
from pathlib import Path

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from works import home
from works.errors import EnvironmentFault


def database_path() -> Path:
    return Path(connection.settings_dict["NAME"])


def copy_database(destination: Path) -> None:
    """A consistent copy, even while others write."""
    with closing(sqlite3.connect(database_path(), timeout=60)) as source, closing(sqlite3.connect(destination)) as copy:
        source.backup(copy)


def kept_copy_path(why: str) -> Path:
    (home.root() / "backups").mkdir(exist_ok=True)
    return home.root() / "backups" / f"{why}-{timezone.now():%Y%m%d-%H%M%S-%f}.sqlite3"


def prepare_database() -> None:
    with (home.root() / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            raise EnvironmentFault(
                f"The database {database_path()} cannot be read ({error}). "
                "Restore a backup with `agentbox restore FILE --replace`."
            ) from error
        loader = executor.loader
        if unknown := set(loader.applied_migrations) - set(loader.disk_migrations):
            raise EnvironmentFault(
                f"The home {home.root()} was written by a newer Agent-Box ({'.'.join(min(unknown))}). "
                "Upgrade to open it."
            )
        if executor.migration_plan(loader.graph.leaf_nodes()):
            if loader.applied_migrations:
                copy_database(kept_copy_path("before-migration"))
            call_command("migrate", verbosity=0)
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode=WAL")
