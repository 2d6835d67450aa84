"""The introduction and the example request bodies of the API's reference."""

from typing import Any

WALK_THROUGH = """A control plane for coding agents. Make a token with `agentbox token create`.

To get a first result, send these in turn. Each is filled in with an example.

1. `POST /api/v1/projects/` with the path of your repository.
2. `POST /api/v1/profiles/` for an agent.
3. `POST /api/v1/works/`, then `GET /api/v1/works/{id}/` until its `status` is `completed`.
4. `POST /api/v1/works/{id}/integrate/` to merge it.
"""

_WORK = {"objective": "Add a --version flag", "workflow": "quick", "bindings": {"executor": "claude"}}
_WORK_ID = "ID-OF-A-WORK"
# By the name of the serializer, without "Input".
_BODIES: dict[str, dict[str, Any]] = {
    "Project": {"path": "~/code/app", "name": "app", "checks": [{"name": "tests", "command": "make test"}]},
    "Profile": {"name": "claude", "harness": "claude"},
    "Harness": {"name": "qoder"},
    "ModelServer": {"base_url": "localhost:11434"},
    "LocalModel": {"base_url": "localhost:11434", "model": "qwen3-coder"},
    "Work": {"project": "app", **_WORK, "criteria": ["It prints the version and exits with 0"]},
    "Schedule": {
        "project": "app",
        "name": "Nightly",
        "kind": "template",
        "trigger": {"cron": "0 3 * * *"},
        "work": _WORK,
    },
    "Template": {"name": "Small change", "work": _WORK},
    "Portfolio": {"name": "Add refunds everywhere"},
    "Release": {"project": "app", "name": "v1.2.0"},
    "Preview": {"trigger": {"cron": "0 3 * * *"}},
    "Message": {"text": "Also mention it in the README."},
    "Comment": {"findings": [{"path": "cli.py", "line": 3, "text": "Read it from the package's metadata."}]},
    "Amend": {"objective": "Add a --version flag, and -V for short"},
    "Replace": {"role": "executor", "profile": "claude"},
    "Rewind": {"attempt": "2", "reason": "Fix the query. Don't add a cache."},
    "Ask": {"text": "Why did you touch settings.py?"},
    "SetLimits": {"limits": {"cost_usd": 20}},
    "Comparison": {"project": "app", **_WORK, "bindings": {}, "executors": ["claude", "claude"]},
    "Compare": {"executors": ["claude"]},
    "Choose": {"work": _WORK_ID},
    "Answer": {"decision": "allow"},
    "AcceptGap": {"capabilities": ["network_control"]},
    "Waive": {"check": "tests"},
    "Run": {"check": "tests"},
    "Prioritize": {"priority": 0},
    "Depend": {"depends_on": [_WORK_ID]},
    "Supersede": {"by": _WORK_ID},
    "AddWorks": {"works": [_WORK_ID]},
    "Require": {"required": [_WORK_ID]},
    "Authorize": {"actions": ["tag"]},
    "Edit": {"operations": [{"op": "write", "path": "NOTES.md", "content": "A new file.\n"}]},
    "RollBack": {"revision": 0},
}


def example_of(schema_name: str) -> dict[str, Any]:
    """The example for a request's schema. A PATCH, and a request that needs no field, start empty."""
    return _BODIES.get(schema_name.removesuffix("InputRequest"), {})
