"""Tells from a provider's refusal what kind of failure it is."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from cells.llm.errors import Failure, ModelError
from cells.llm.values import count, decoder, from_bytes, storable_text, to_text

MAX_DETAIL = 500


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


OVERFLOW = _any_of(
    r"context_length_exceeded|exceed_context_size|context_window_exceeded|request_too_large",
    r"(prompt|input) (is )?too long|maximum (context|prompt|model) length|too many (input )?tokens\b(?! per)",
    r"(exceed|longer than|greater than|larger than|overflows).{0,60}context.(length|window|size|limit)",
    r"context.(length|window|size).{0,40}(exceed|only \d)",
    r"input token count.{0,40}exceeds|reduce the length of the messages|exceeded model token limit",
    r"`inputs` tokens \+ `max_new_tokens`",
)
# Waiting does not help when a single request is larger than the allowance for a minute.
OVER_ALLOWANCE = _any_of(r"request too large for")
NO_CREDIT = _any_of(
    r"insufficient.(quota|credit|balance|funds)|credit.balance|billing_(error|hard_limit|not_active)",
    r"(spend|spending|usage).(limit|cap)|PerDay|per day|limit: 0\b|credits are depleted",
)
BAD_ACCOUNT = _any_of(
    r"api.key.(not valid|invalid|expired)|(invalid|incorrect|valid).api.key|authentication_error|permission_error",
    r"model_not_found|model_decommissioned|not_found_error|invalid.model|not a valid model",
    r"model\b.{0,100}(not found|does not exist)|does not support (tools|chat)|requires more system memory",
    r"location is not supported|organization.{0,30}(disabled|restricted|must be verified)|enable-auto-tool-choice",
    r"data_residency_mismatch|data.retention.{0,20}enabled",
)
# llama.cpp fails every running request with this message when their shared KV cache is full.
SHARED_CONTEXT_FULL = _any_of(r"context size has been exceeded")
# OpenRouter's 404 when no upstream provider accepts the parameter.
UNROUTABLE_PARAMETER = _any_of(r"no endpoints found that support the provided")
PRICE_CAP_EXCEEDED = _any_of(r"satisfy the max price")
RATE_LIMIT = _any_of(r"rate.limit|resource_exhausted|too many requests")
# Groq's and OpenAI's daily allowances fill up again bit by bit, and they say when.
REFILLS = _any_of(r"\([RT]PD\).{0,100}try again in")
INVALID = _any_of(r"invalid_(request|prompt|argument)")
GARBLED_CALL = _any_of(r"tool_use_failed|json_validate_failed|(error parsing|failed to parse) tool call")
GARBLED_REASONING = _any_of(r"output_parse_failed")
WAIT_IN_TEXT = re.compile(r'(?:try again in |retry in |"retryDelay":")((?:\d{1,9}(?:\.\d+)?(?:ms|[hms]) ?)+)')
SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


class GarbledCall(ModelError):
    """The server could not read its own model's tool call. That is a bad turn, not a bad request."""

    def __init__(self, detail: str, generated: str) -> None:
        super().__init__(Failure.REJECTED, detail)
        self.generated = generated


def refusal(status: int, body: bytes, headers: Mapping[str, str]) -> ModelError:
    """For a response whose status is not a success."""
    if 300 <= status < 400:
        target = headers.get("Location", "another address")
        return ModelError(Failure.ACCOUNT, f"The provider redirects to {target}. Check its base URL.")
    try:
        error = from_bytes(body)
    except ValueError, RecursionError:
        error = re.sub(r"<[^<>]*>", " ", body.decode(errors="replace"))
    return _classified(status, error, _wait_in(headers))


def reported(error: Any) -> ModelError:
    """For an error that came inside a successful response or a stream."""
    code = count(error.get("code") or error.get("status_code")) if isinstance(error, dict) else None
    return _classified(code if code and 400 <= code < 600 else None, error, None)


def presentable(detail: str, key: str) -> str:
    """Servers echo keys, whole or with the middle starred out."""
    if len(key) >= 8:
        detail = re.sub(rf"{re.escape(key)}|{re.escape(key[:6])}[\w-]*(\*+|\.\.\.)[\w-]*", "[key]", detail)
    elif key:
        detail = re.sub(rf"(?<![\w-]){re.escape(key)}(?![\w-])", "[key]", detail)
    detail = " ".join(storable_text(detail).split())
    return detail if len(detail) <= MAX_DETAIL else detail[: MAX_DETAIL - 1] + "…"


def _classified(status: int | None, error: Any, wait: float | None) -> ModelError:
    whole = to_text(error)[:20_000]
    said = _find(error, "message", "error", "detail") or whole
    if upstream_message := _get_upstream_message(error):
        said = f"{said}: {upstream_message}"
    detail = f"The provider answered {status}: {said}" if status else f"The provider reported: {said}"
    if PRICE_CAP_EXCEEDED.search(said):
        detail += ". Its price is above what Zygote reserves for it: save the model with higher prices."
    if GARBLED_CALL.search(whole):
        return GarbledCall(detail, _find(error, "failed_generation", "error") if "failed_generation" in whole else "")
    if GARBLED_REASONING.search(whole):
        return GarbledCall(detail, "")
    if wait is None and (found := WAIT_IN_TEXT.search(whole)):
        wait = sum(float(number) * SECONDS[unit] for number, unit in re.findall(r"([\d.]+)(ms|[hms])", found[1]))
    classified = ModelError(_failure(status, whole), detail, wait)
    classified.status = status
    return classified


def _get_upstream_message(error: Any) -> str:
    """OpenRouter relays the upstream provider's error in `error.metadata.raw`: an object, JSON text or plain text."""
    match error:
        case {"error": {"metadata": {"raw": raw}}} | {"metadata": {"raw": raw}} if raw:
            if isinstance(raw, str):
                with suppress(ValueError, RecursionError):
                    raw = decoder.decode(raw)
            return _find(raw, "message", "error", "detail") or to_text(raw)
    return ""


def _failure(status: int | None, text: str) -> Failure:
    if status in (401, 402):
        return Failure.ACCOUNT
    if SHARED_CONTEXT_FULL.search(text):
        return Failure.CONTENTION
    if UNROUTABLE_PARAMETER.search(text):
        return Failure.REJECTED
    if status == 413 or OVER_ALLOWANCE.search(text) or (status != 429 and OVERFLOW.search(text)):
        return Failure.OVERFLOW
    if NO_CREDIT.search(text) and not REFILLS.search(text):
        return Failure.ACCOUNT
    if status in (429, 498) or (status is None and RATE_LIMIT.search(text)):
        return Failure.RATE_LIMIT
    if status in (403, 404, 405, 407, 410) or BAD_ACCOUNT.search(text):
        return Failure.ACCOUNT
    if status is None:
        return Failure.REJECTED if INVALID.search(text) else Failure.OUTAGE
    return Failure.OUTAGE if status >= 500 or status in (408, 409) else Failure.REJECTED


def _find(error: Any, *keys: str) -> str:
    """The text under the first of these keys, through the wrappers that providers put around it."""
    for _ in range(5):
        if isinstance(error, list) and error:
            error = error[0]
        elif isinstance(error, dict):
            error = next((error[key] for key in keys if error.get(key)), None)
    return error if isinstance(error, str) else ""


def _wait_in(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(name, "")):
            return float(value) / per_second
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
