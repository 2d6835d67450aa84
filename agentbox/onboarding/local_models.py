"""Lists the models of an OpenAI-compatible server, such as Ollama or llama.cpp, and makes a Profile for one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from agentbox.inputs import to_action
from agentbox.inputs.fields import validated
from agentbox.inputs.projects import LocalModelInput, ModelServerInput
from runs.harnesses import HARNESSES
from runs.harnesses.base import versioned
from works.actor import Actor
from works.config import secrets
from works.errors import EnvironmentFault, Invalid
from works.models import Profile

TIMEOUT_S = 10
# The response is read in chunks of 64 KiB, and cut off after this many.
MAX_CHUNKS = 160
# The agent's own instructions and tools take thousands of tokens before any file is read.
USEFUL_CONTEXT = 16_384
MAX_LISTED = 10


class ServedModel(BaseModel):
    id: str = Field(max_length=200)
    # The context size in tokens. llama.cpp and vLLM report it, and Ollama does not.
    context: int | None = Field(None, validation_alias=AliasChoices(AliasPath("meta", "n_ctx"), "max_model_len"))

    @property
    def warning(self) -> str:
        if self.context is None or self.context >= USEFUL_CONTEXT:
            return ""
        return (
            f"The server gives {self.id} a context of {self.context:,} tokens, which is too little for an agent. "
            f"Start it with at least {USEFUL_CONTEXT:,}."
        )


class _Listing(BaseModel):
    # Ollama gives null when it has no model.
    data: list[ServedModel] | None


@dataclass(frozen=True)
class ModelChoice:
    store: Callable[[], Profile]
    warning: str


def list_models(data: Any, actor: Actor) -> list[ServedModel]:
    actor.require_owner("ask a model server")
    return _models_at(**validated(ModelServerInput, data))


def choose_model(data: Any, actor: Actor) -> ModelChoice:
    """Prepare a Profile for the requested `model`, or for the server's only model if none is named."""
    actor.require_owner("change Profiles")
    fields = validated(LocalModelInput, data)
    models, wanted = _models_at(fields["base_url"], fields.get("api_key_env", "")), fields.get("model")
    found = [each for each in models if each.id in (wanted, f"{wanted}:latest")] if wanted else models
    if len(found) != 1:
        choice = ", ".join(each.id for each in models[:MAX_LISTED]) + " and more" * bool(models[MAX_LISTED:])
        raise Invalid(
            "model", f"The server has no model {wanted}. It has {choice}." if wanted else f"Choose one of {choice}."
        )
    harness = next((name for name, each in HARNESSES.items() if each.for_local_models), None)
    if harness is None:
        raise EnvironmentFault("No agent's file has `for_local_models`. `agentbox doctor` names any that is wrong.")
    # A server on one machine answers one request at a time.
    settings = {
        "harness": harness,
        "model": found[0].id,
        "max_agents": 1,
        "name": fields.get("name") or _free_name(found[0].id),
    }
    return ModelChoice(to_action.profile_action(fields | settings, actor), found[0].warning)


def _models_at(base_url: str, api_key_env: str = "") -> list[ServedModel]:
    address = f"{versioned(base_url)}/models"
    key = secrets.look_up(api_key_env, needed_by="The model server") if api_key_env else ""
    try:
        # Over plain HTTP, a proxy from the environment would see the key.
        with httpx.stream(
            "GET",
            address,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=TIMEOUT_S,
            trust_env=address.startswith("https://"),
        ) as answer:
            content = b"".join(islice(answer.iter_bytes(1 << 16), MAX_CHUNKS))
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = type(error).__name__ if key else str(error) or "it timed out"
        raise Invalid("base_url", f"Nothing answers at {address} ({cause}). Is the server running?") from error
    if answer.status_code in (401, 403):
        raise Invalid("api_key_env", f"The server {f'refused the key in {api_key_env}' if key else 'wants a key'}.")
    if answer.status_code == 503:
        raise Invalid("base_url", "The server is not ready. It may still be loading its model.")
    try:
        models = _Listing.model_validate_json(content).data
    except ValidationError as error:
        problem = f"{address} gives no list of models (HTTP {answer.status_code})."
        raise Invalid("base_url", f"{problem} Give the address of an OpenAI-compatible server.") from error
    if not models:
        raise Invalid("base_url", "The server has no model. Load one first, as with `ollama pull`.")
    return models


def _free_name(model: str) -> str:
    """An unused Profile name for the model. llama.cpp names a model by the path of its file."""
    plain = model.rpartition("/")[2].removesuffix(".gguf").removesuffix(":latest")
    name = re.sub(r"[^\w.-]+", "-", plain).strip(".-").lower()[:90] or "local"
    taken = set(Profile.objects.values_list("name", flat=True))
    return next(
        each for each in (f"{name}-{number}" if number > 1 else name for number in count(1)) if each not in taken
    )
