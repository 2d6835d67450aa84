"""Turns DATABASE_URL into Django's settings. No message quotes it, since it holds a password."""

from importlib.util import find_spec
from typing import Any

from works.errors import EnvironmentFault

_FORM = "postgresql://USER:PASSWORD@HOST/DATABASE, with any special character in the password percent-encoded"
# Without these, a connection to a machine that has vanished would hang for a quarter of an hour.
_TIMEOUTS = {
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 5,
    "tcp_user_timeout": 15_000,
}


def connection_parameters(url: str) -> dict[str, Any]:
    if not url.startswith(("postgresql://", "postgres://")):
        raise EnvironmentFault(f"DATABASE_URL must have the form {_FORM}. If it is another program's, unset it.")
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        raise EnvironmentFault(
            "DATABASE_URL is set, but Agent-Box was installed without its `postgresql` extra. "
            "Install it with that extra, or unset DATABASE_URL if it is another program's."
        )
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        given = conninfo_to_dict(url)
    except (ProgrammingError, UnicodeError):
        given = {}
    # A bare @ or / in the password would make a part of it the host or the port, which errors do quote.
    is_garbled = "@" in f"{given.get('host')}{given.get('dbname')}" or str(given.get("port", "")).strip("0123456789,")
    if not given.get("dbname") or is_garbled:
        raise EnvironmentFault(f"DATABASE_URL cannot be read. It must have the form {_FORM}.")
    return {"application_name": "agentbox", **_TIMEOUTS, **given}


def database_settings(parameters: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in parameters.items() if name != "dbname"}
    # Each running Job keeps a connection. The short timeouts apply to each try, and the backend retries.
    pool = {"min_size": 1, "max_size": 200, "max_idle": 60, "timeout": 1, "reconnect_timeout": 1}
    return {
        "ENGINE": "agentbox.postgresql",
        "NAME": parameters["dbname"],
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {**options, "pool": pool},
    }
