"""Provides what the settings need before Django loads: the home, its signing key and numeric variables."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_dir

from works.errors import EnvironmentFault


def home_path() -> Path:
    return Path(os.environ.get("AGENTBOX_HOME") or user_data_dir("agentbox")).expanduser().resolve()


def last_address() -> str:
    """The address at which this home's server listens, or last listened."""
    path = home_path() / "address"
    return path.read_text() if path.exists() else "http://127.0.0.1:8765"


def record_address(address: str) -> None:
    (home_path() / "address").write_text(address)


def open_home() -> Path:
    home = home_path()
    try:
        (home / "logs").mkdir(parents=True, exist_ok=True)
        home.chmod(0o700)
    except OSError as error:
        raise EnvironmentFault(
            f"Cannot use {home} as the home: {error.strerror}. Set AGENTBOX_HOME to a folder of yours."
        ) from error
    return home


def signing_key(home: Path) -> str:
    path = home / "signing.key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            # Linking fails if another process was first, so that all end up with the same key.
            os.link(draft.name, path)
    return path.read_text()


def positive_number(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    if not text.isdecimal() or int(text) < 1:
        raise EnvironmentFault(f"{name} is {text!r}, but must be a whole number of at least 1.")
    return int(text)
