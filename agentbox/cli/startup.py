"""Loads Django for a command that opens the home itself, without the API."""

import logging
import os
import shutil
from logging.handlers import RotatingFileHandler
from typing import TYPE_CHECKING

from works.errors import EnvironmentFault

if TYPE_CHECKING:
    from works.actor import Actor


def load(*, migrate: bool = True, log_name: str = "") -> None:
    if not shutil.which("git"):
        raise EnvironmentFault("Git is not on the PATH. Install Git 2.38 or later.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentbox.settings"
    import django

    django.setup()

    from agentbox.storage.database import prepare_database
    from runs.logs import JsonFormatter
    from works import home

    if log_name:
        handler = RotatingFileHandler(home.root() / "logs" / f"{log_name}.log", maxBytes=10 << 20, backupCount=3)
        handler.setFormatter(JsonFormatter())
        logging.getLogger().addHandler(handler)
    if migrate:
        prepare_database()


def cli_actor() -> "Actor":
    """Whoever can open the home is an owner. Call `load` first."""
    from works.actor import Actor, Scope

    return Actor("cli", Scope.OWNER)
