"""Which OTEL_* variables turn traces on, and what is said when they can't be followed."""

import os
import subprocess
import sys
from unittest import mock

import pytest

from agentbox.monitoring.configuration import wants_traces
from works.errors import EnvironmentFault

ON = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://localhost:4318"}
GRPC = ON | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, False),
        ({"OTEL_SERVICE_NAME": "box", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "http://localhost:4318"}, False),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": ""}, False),
        (ON, True),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "https://localhost/v1/traces"}, True),
        ({"OTEL_TRACES_EXPORTER": "console,OTLP"}, True),
        (GRPC | {"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf"}, True),
        (GRPC | {"OTEL_SDK_DISABLED": "True"}, False),
        (GRPC | {"OTEL_TRACES_EXPORTER": "none"}, False),
    ],
)
def test_the_standard_variables_turn_traces_on_and_off(variables, expected):
    with mock.patch.dict(os.environ, variables, clear=True):
        assert wants_traces() is expected


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (GRPC, "OTEL_EXPORTER_OTLP_PROTOCOL is grpc, but Agent-Box speaks only http/protobuf"),
        ({"OTEL_TRACES_EXPORTER": "zipkin"}, "OTEL_TRACES_EXPORTER is zipkin, but Agent-Box has only otlp"),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "localhost:4318/a-key"}, "OTEL_EXPORTER_OTLP_ENDPOINT must be an address"),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://localhost:a-key"}, "_TRACES_ENDPOINT must be an address"),
        (ON | {"OTEL_EXPORTER_OTLP_HEADERS": "Authorization: a-key"}, "_HEADERS must have the form name=value"),
    ],
)
def test_a_variable_that_cannot_be_followed_is_named_and_no_key_is_quoted(variables, message):
    with mock.patch.dict(os.environ, variables, clear=True), pytest.raises(EnvironmentFault, match=message) as error:
        wants_traces()

    assert "a-key" not in error.value.detail


@pytest.mark.no_worker
def test_doctor_tries_the_collector_and_names_a_missing_extra(box, collector, monkeypatch):
    def traces(**env):
        lines = box.cli("doctor", check=False, env=env).stdout.splitlines()
        return " ".join(line for line in lines if "traces" in line.split(":")[0])

    on = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.address}
    assert traces() == ""
    assert "The collector answers." in traces(**on)
    assert "An OTEL_* variable is invalid" in traces(**on, OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT="many")
    collector.status = 308
    assert "status 308. Check the endpoint's address." in traces(**on)

    monkeypatch.setattr("agentbox.monitoring.configuration._DISTRIBUTIONS", ["not-installed"])
    assert 'uv tool install ".[monitoring]"' in traces(**on)
    assert 'uv tool install ".[monitoring]"' in box.get(f"{box.url}/metrics", 501)["detail"]


@pytest.mark.slow
def test_no_library_of_the_extra_is_imported_until_it_is_used():
    code = """
import sys, django
django.setup()
import agentbox.asgi, agentbox.urls, agentbox.cli.server.serve, agentbox.diagnostics.doctor
print(agentbox.cli.server.serve._tracing(), {"opentelemetry.sdk", "prometheus_client"} & set(sys.modules))
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}

    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "[] set()\n"
