"""Says whether the extra is installed and traces are asked for, without importing any of its libraries."""

import os
from importlib.metadata import PackageNotFoundError, distribution
from urllib.parse import urlsplit

from works.errors import EnvironmentFault

PROTOCOL = "http/protobuf"
_DISTRIBUTIONS = ("opentelemetry-exporter-otlp-proto-http", "opentelemetry-sdk", "prometheus-client")
_TURN_OFF = "If the OTEL_* variables are another program's, set OTEL_TRACES_EXPORTER=none for Agent-Box."


def missing_extra() -> str:
    """How to install the extra, or "" if it is installed."""
    try:
        for name in _DISTRIBUTIONS:
            distribution(name)
    except PackageNotFoundError:
        return (
            "Agent-Box was installed without its `monitoring` extra. In a clone, run "
            '`make run EXTRAS=monitoring` or `uv tool install ".[monitoring]"`.'
        )
    return ""


def wants_traces() -> bool:
    """Whether the OTEL_* variables ask for traces. Raises EnvironmentFault if they do, but are invalid.

    No message quotes the endpoint or the headers, which can hold keys.
    """
    exporters = set(os.environ.get("OTEL_TRACES_EXPORTER", "").lower().replace(",", " ").split())
    endpoint_name, endpoint = _otlp_variable("ENDPOINT")
    is_disabled = os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    if is_disabled or "none" in exporters or not (exporters or endpoint):
        return False
    (protocol_name, protocol), (headers_name, headers) = _otlp_variable("PROTOCOL"), _otlp_variable("HEADERS")
    if exporters and "otlp" not in exporters:
        problem = f"OTEL_TRACES_EXPORTER is {', '.join(sorted(exporters))}, but Agent-Box has only otlp."
    elif protocol and protocol.lower() != PROTOCOL:
        problem = (
            f"{protocol_name} is {protocol}, but Agent-Box speaks only {PROTOCOL}. "
            "Set it to that, and the endpoint to the collector's HTTP port, normally 4318."
        )
    elif endpoint and not _is_http_address(endpoint):
        problem = f"{endpoint_name} must be an address such as http://localhost:4318."
    elif any(pair.strip() and "=" not in pair for pair in headers.split(",")):
        problem = f"{headers_name} must have the form name=value,name=value."
    else:
        problem = missing_extra()
    if problem:
        raise EnvironmentFault(f"No traces are sent. {problem} {_TURN_OFF}")
    return True


def _otlp_variable(suffix: str) -> tuple[str, str]:
    """The name and value of the variable that applies. The variable for traces overrides the general one."""
    names = (f"OTEL_EXPORTER_OTLP_TRACES_{suffix}", f"OTEL_EXPORTER_OTLP_{suffix}")
    return next(((name, value) for name in names if (value := os.environ.get(name, "").strip())), ("", ""))


def _is_http_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
