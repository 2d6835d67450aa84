"""No route, field, command, flag or public function of a release is ever lost, and none gains a required part."""

import copy
import json
import re
from pathlib import Path

import pytest

from tests.releases.interfaces import help_texts, openapi, python_interface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/openapi.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def kept(release, name):
    return json.loads((release / f"{name}.json").read_text())


def facts_of(document):
    """Every route, parameter, field, type and choice, as one line each. The names of schemas don't count."""

    def of_schema(schema, place, seen=()):
        if (reference := schema.get("$ref")) and reference not in seen:
            yield from of_schema(document["components"]["schemas"][reference.split("/")[-1]], place, (*seen, reference))
        types = schema.get("type", [])
        yield from (f"{place} is {name}" for name in ([types] if isinstance(types, str) else types))
        yield from (f"{place} can be {choice}" for choice in schema.get("enum", ()))
        yield from (f"{place}.{name} is required" for name in schema.get("required", ()))
        for name, field in schema.get("properties", {}).items():
            yield f"{place}.{name}"
            yield from of_schema(field, f"{place}.{name}", seen)
        for inner in (schema.get("items"), schema.get("additionalProperties")):
            yield from of_schema(inner, f"{place}[]", seen) if isinstance(inner, dict) else ()
        for variant in (*schema.get("allOf", ()), *schema.get("oneOf", ()), *schema.get("anyOf", ())):
            yield from of_schema(variant, place, seen)

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield (route := f"{method.upper()} {path}")
            for parameter in operation.get("parameters", ()):
                yield (place := f"{route} request {parameter['in']} {parameter['name']}")
                yield from [f"{place} is required"] if parameter.get("required") else ()
                yield from of_schema(parameter["schema"], place)
            for part, body in {"request": operation.get("requestBody", {}), **operation["responses"]}.items():
                yield f"{route} {part}"
                for content in body.get("content", {}).values():
                    yield from of_schema(content["schema"], f"{route} {part}")


def breaks(then, now):
    """What is gone, and what a request must now hold. A request's field may become optional."""
    old, new = set(facts_of(then)), set(facts_of(now))

    def is_demand(fact):
        return " request" in fact and fact.endswith(" is required")

    # A field inside a new, optional field is no new demand.
    demands = {
        fact
        for fact in new - old
        if is_demand(fact) and re.sub(r"(\[\])*(\.\w+| \w+ \S+) is required$", "", fact) in old
    }
    return sorted(demands | {fact for fact in old - new if not is_demand(fact)})


def flags_in(lines):
    return {flag for line in lines for flag in re.match(r"(?:\* )?((?:--?[\w-]+ ?)*)", line)[1].split()}


def arguments_in(lines):
    """The positional arguments in the usage line."""
    return lines[0].partition("[OPTIONS]")[2].split()


@pytest.fixture(scope="module")
def schema():
    return openapi()


@pytest.fixture(scope="module")
def helps():
    return help_texts()


def test_every_release_is_among_the_fixtures():
    assert {"0.3.0", "0.4.0", "0.5.0"} <= {release.name for release in RELEASES}


@each_release
def test_no_route_or_field_is_lost(release, schema):
    assert breaks(kept(release, "openapi"), schema) == []


def test_a_lost_route_a_lost_field_and_a_new_demand_are_noticed(schema):
    broken = copy.deepcopy(schema)
    del broken["paths"]["/api/v1/queue/"]
    del broken["components"]["schemas"]["WorkOutput"]["properties"]["verified"]
    broken["components"]["schemas"]["WorkInputRequest"]["required"].append("criteria")

    assert {
        "GET /api/v1/queue/",
        "GET /api/v1/works/ 200.results[].verified",
        "POST /api/v1/works/ request.criteria is required",
    } <= set(breaks(schema, broken))


@each_release
def test_no_command_or_flag_is_lost(release, helps):
    then, now = kept(release, "help"), helps

    assert set(then) - set(now) == set()
    assert {"--head", "--message", "-m"} <= flags_in(then["agentbox work merge"])
    for command, lines in then.items():
        assert flags_in(lines) - flags_in(now[command]) == set(), command
        assert arguments_in(now[command])[: len(arguments_in(lines))] == arguments_in(lines), command


@each_release
def test_no_public_function_or_parameter_is_lost(release):
    then, now = kept(release, "python"), python_interface()

    assert set(then) - set(now) == set()
    for name, parameters in then.items():
        assert {each for each in parameters if f"{each}?" not in now[name]} <= set(now[name]), name
        assert {each for each in now[name] if not each.endswith("?")} <= set(parameters), name
