"""The maintenance commands: doctor, notify, backup, restore and move-to-postgresql."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from agentbox.cli.startup import load
from works.errors import EnvironmentFault


def doctor() -> None:
    """Say what works, and what to fix."""
    load(migrate=False)
    from agentbox.diagnostics.doctor import examine

    healthy = True
    for finding in examine():
        mark = typer.style("ok ", fg="green") if finding.ok else typer.style("FIX", fg="red", bold=True)
        typer.echo(f"{mark}  {finding.name}: {finding.detail}")
        healthy &= finding.ok
    raise typer.Exit(0 if healthy else 1)


def notify() -> None:
    """Send a test notification to each address in AGENTBOX_NOTIFY_URLS."""
    load(migrate=False)
    from agentbox.notifications import daily, destinations

    if not (found := destinations.configured()):
        raise EnvironmentFault(destinations.how_to_turn_on())
    problems = [each.send("A test from Agent-Box", "This is how you hear that something needs you.") for each in found]
    for number, (destination, problem) in enumerate(zip(found, problems, strict=True), 1):
        print(f"Address {number}, {destination.service}: {problem or 'Sent.'}")
    if at := daily.time_of_day():
        print(f"The daily summary goes out at {at:%H:%M}, {at.tzinfo} time.")
    raise typer.Exit(1 if any(problems) else 0)


def backup(
    file: Annotated[Path | None, typer.Argument(help="By default, a dated name in this folder.")] = None,
) -> None:
    """Write the records, artifacts and event logs to a zip file. Safe while Agent-Box runs."""
    load(migrate=False)
    from agentbox.storage.backup import write_backup

    destination = file or Path.cwd()
    if destination.is_dir():
        destination /= f"agentbox-{datetime.now().astimezone():%Y%m%d-%H%M%S}.zip"
    if not destination.parent.is_dir():
        raise EnvironmentFault(f"There is no folder {destination.parent}. Create it first.")
    write_backup(destination)
    print(destination)


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    replace: Annotated[bool, typer.Option("--replace", help="Replace existing records, keeping a copy.")] = False,
) -> None:
    """Restore a backup into this home, on which Agent-Box must not be running."""
    load(migrate=False)
    from agentbox.process.locks import exclusive_home
    from agentbox.storage.backup import restore_backup
    from agentbox.storage.database import prepare_database

    with exclusive_home():
        kept = restore_backup(file, replace=replace)
        prepare_database()
    print("Restored. Keys and sign-ins are not part of a backup.")
    if kept:
        print(f"The earlier database is now {kept}.")


def move_to_postgresql() -> None:
    """Move this home's records from SQLite to the empty database that DATABASE_URL names."""
    load(migrate=False)
    from agentbox.process.locks import exclusive_home
    from agentbox.storage.database import on_postgresql

    if not on_postgresql():
        raise EnvironmentFault("Set DATABASE_URL to an empty PostgreSQL database first.")
    from agentbox.storage.to_postgresql import move_home

    with exclusive_home():
        rows, kept = move_home()
    print(f"Moved {rows:,} rows. Keep DATABASE_URL set from now on. The SQLite file is now {kept}.")
