"""The providers in the operator's environment. They serve `zygote ask` and site admins, and nobody else."""

import json
import logging
import os
import urllib.request
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any

from accounts.addresses import USUAL, VENDORS, base_url_for
from accounts.catalogue import SUGGESTED
from accounts.errors import Invalid
from accounts.models import Kind

logger = logging.getLogger(__name__)

ADDRESS_VARIABLES: dict[str, str] = {
    Kind.ANTHROPIC: "ANTHROPIC_BASE_URL",
    Kind.OPENAI: "OPENAI_BASE_URL",
    Kind.OPENAI_COMPATIBLE: "OPENAI_BASE_URL",
    Kind.OLLAMA: "OLLAMA_HOST",
}
KEY_VARIABLES: dict[str, str] = {kind: f"{kind.upper()}_API_KEY" for kind in VENDORS}
KEY_VARIABLES[Kind.OPENAI_COMPATIBLE] = "OPENAI_API_KEY"
NOT_FOR_CHAT = ("embed", "whisper", "tts", "transcribe", "moderation", "dall-e", "image", "realtime", "audio", "rerank")


@dataclass(frozen=True, slots=True)
class OperatorProvider:
    kind: str
    base_url: str
    api_key: str = field(repr=False)
    variable: str
    """The variable that offers it."""


def operator_provider(kind: str) -> OperatorProvider | None:
    """Reads the environment only: Ollama is always offered, whether or not it runs."""
    key_variable, address_variable = KEY_VARIABLES.get(kind, ""), ADDRESS_VARIABLES.get(kind, "")
    key, address = (os.environ.get(name, "").strip() for name in (key_variable, address_variable))
    if not (address or (key and kind in VENDORS) or kind == Kind.OLLAMA):
        return None
    try:
        return OperatorProvider(kind, base_url_for(kind, address), key, key_variable if key else address_variable)
    except Invalid as fault:
        logger.warning("%s is ignored. %s", address_variable, fault.fields["base_url"][0])
        return None


def operator_providers() -> list[OperatorProvider]:
    """What can be used now, the likeliest first. Ollama is among them if it answers."""
    offered = {kind: found for kind in (*VENDORS, Kind.OPENAI_COMPATIBLE) if (found := operator_provider(kind))}
    if openai := offered.get(Kind.OPENAI):
        # Servers that stand in for OpenAI all speak chat completions, and few speak Responses.
        offered.pop(Kind.OPENAI_COMPATIBLE if openai.base_url == USUAL[Kind.OPENAI] else Kind.OPENAI, None)
    providers = [found for found in offered.values() if found.api_key or found.base_url != USUAL.get(found.kind)]
    if (ollama := operator_provider(Kind.OLLAMA)) and "models" in _ask(ollama, "/api/tags"):
        providers.append(ollama)
    return providers


def operator_model() -> str | None:
    """The `kind:id` to use when no model is saved or named."""
    for provider in operator_providers():
        if model_id := SUGGESTED.get(provider.kind) or _served_model(provider):
            return f"{provider.kind}:{model_id}"
    return None


def for_chat(model_id: str) -> bool:
    return not any(word in model_id.lower() for word in NOT_FOR_CHAT)


def in_ollamas_cloud(model_id: str) -> bool:
    return model_id.endswith((":cloud", "-cloud"))


def _served_model(provider: OperatorProvider) -> str | None:
    if provider.kind != Kind.OLLAMA:
        return next(filter(for_chat, _names(_ask(provider, "/models").get("data"), "id")), None)
    for name in _names(_ask(provider, "/api/tags").get("models"), "name"):
        if in_ollamas_cloud(name):
            continue
        if "tools" in (_ask(provider, "/api/show", {"model": name}).get("capabilities") or ()):
            return name
    return None


def _names(rows: Any, key: str) -> list[str]:
    return [str(row[key]) for row in rows if isinstance(row, dict) and key in row] if isinstance(rows, list) else []


def _ask(provider: OperatorProvider, path: str, body: dict[str, str] | None = None) -> dict[str, Any]:
    """Empty if the server is not there, or gives no JSON object."""
    request = urllib.request.Request(provider.base_url + path, json.dumps(body).encode() if body else None)
    request.add_header("Content-Type", "application/json")
    if provider.api_key:
        request.add_unredirected_header("Authorization", f"Bearer {provider.api_key}")
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=3) as response:
            answer = json.load(response)
    except OSError, ValueError, HTTPException:
        return {}
    return answer if isinstance(answer, dict) else {}
