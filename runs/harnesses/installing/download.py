"""Downloads one file, within a size and a time."""

import ssl
import time
from collections.abc import Callable
from typing import IO
from urllib.parse import urlsplit

import httpx

from works.errors import EnvironmentFault

SILENCE_S = 20
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def secure_address(url: str) -> str:
    """Raises a ValueError if somebody on the way could change what comes from `url`."""
    parts = urlsplit(url)
    if not (parts.hostname and (parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK))):
        raise ValueError("The address must start with https://")
    return url


def download(
    url: str, file: IO[bytes], *, limit_mb: int, limit_s: int, progress: Callable[[int, int], None] | None = None
) -> None:
    """`progress` gets the bytes so far, and the total or 0. An error holds only the cause, as a sentence."""
    deadline = time.monotonic() + limit_s

    def check_time() -> None:
        if time.monotonic() > deadline:
            raise EnvironmentFault(f"It took more than {limit_s} s.")

    def check_request(request: httpx.Request) -> None:
        secure_address(str(request.url))
        check_time()

    try:
        with (
            httpx.Client(
                timeout=SILENCE_S,
                follow_redirects=True,
                verify=ssl.create_default_context(),
                trust_env=urlsplit(url).hostname not in _LOOPBACK,
                event_hooks={"request": [check_request]},
                # An encoded answer could grow far past the limit in one piece.
                headers={"Accept-Encoding": "identity"},
            ) as client,
            client.stream("GET", url) as response,
        ):
            if not response.is_success:
                raise EnvironmentFault(f"The server answered with status {response.status_code}.")
            total = int(response.headers.get("Content-Length", 0))
            for piece in response.iter_raw():
                if max(total, response.num_bytes_downloaded) > limit_mb << 20:
                    raise EnvironmentFault(f"It is larger than {limit_mb} MB.")
                check_time()
                file.write(piece)
                if progress:
                    progress(response.num_bytes_downloaded, total)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        raise EnvironmentFault(f"{str(error).rstrip('.') or type(error).__name__}.") from error
