import asyncio
import time
from email.utils import formatdate

import pytest

from cells.llm import client, list_models, transport
from cells.llm.errors import Failure, ModelError
from cells.llm.protocols.anthropic import Protocol as Anthropic
from tests.llm.dialects import reply
from tests.llm.provider import KEY, PROTOCOLS, asking, events

every_protocol = pytest.mark.parametrize("kind", PROTOCOLS)

REFUSALS = {
    Failure.OVERFLOW: [
        (400, "prompt is too long: 210000 tokens > 200000 maximum"),
        (400, "input length and `max_tokens` exceed context limit: 198000 + 4096 > 200000"),
        (400, "Your input exceeds the context window of this model."),
        (400, "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens"),
        (400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
        (400, "Please reduce the length of the messages or completion."),
        (400, "the input length exceeds the context length"),
        (400, "'max_tokens' is too large: 4096. This model's maximum context length is 4096 tokens"),
        (500, "the request exceeds the available context size, try increasing it"),
        (413, "Request Entity Too Large"),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000."),
    ],
    Failure.ACCOUNT: [
        (401, "invalid x-api-key"),
        (400, "API key not valid. Please pass a valid API key."),
        (400, "Your credit balance is too low to access the Anthropic API."),
        (400, "You have reached your specified API usage limits."),
        (400, "In order to access this model, your organization or workspace must have data retention enabled."),
        (402, "Payment required"),
        (404, "model 'qwen' not found"),
        (400, "library/gemma does not support tools"),
        (429, {"message": "You exceeded your current quota", "code": "insufficient_quota"}),
        (429, {"message": "You exceeded your current quota", "details": [{"quotaId": "RequestsPerDayPerProject"}]}),
    ],
    Failure.RATE_LIMIT: [
        (429, {"message": "You exceeded your current quota, check your billing", "details": ["RequestsPerMinute"]}),
        (429, "This request would exceed the rate limit of 30,000 input tokens per minute. Reduce the prompt length"),
        (429, "Too many tokens, please wait before trying again."),
        (498, "Flex tier capacity exceeded"),
    ],
    Failure.CONTENTION: [(500, "Context size has been exceeded.")],
    Failure.OUTAGE: [(500, "Internal error"), (529, "Overloaded"), (503, "Loading model"), (408, "Timeout")],
    Failure.REJECTED: [(400, "messages.0: unknown field"), (422, "Unprocessable")],
}


async def failure_of(caller, request=None):
    with pytest.raises(ModelError) as raised:
        await caller.complete(request or asking())
    return raised.value


@every_protocol
async def test_refusals_are_told_apart_and_never_retried(provider, kind):
    for failure, refusals in REFUSALS.items():
        for status, error in refusals:
            provider.plays({"error": error}, status)
            raised = await failure_of(provider.client(kind))
            assert raised.failure is failure, error
            assert (error if isinstance(error, str) else error["message"]) in raised.detail
    assert len(provider.bodies) == sum(map(len, REFUSALS.values()))


@pytest.mark.parametrize(
    ("headers", "said", "seconds"),
    [
        ({"Retry-After": "7"}, "", 7),
        ({"Retry-After": "2", "retry-after-ms": "1500"}, "", 1.5),
        ({"Retry-After": "soon"}, "", None),
        ({}, "Please try again in 1m2.5s.", 62.5),
        ({}, "Please try again in 250ms.", 0.25),
        ({}, {"details": [{"retryDelay": "31s"}]}, 31),
    ],
)
async def test_the_wait_is_read(provider, headers, said, seconds):
    provider.plays([{"error": said}], 429, headers)
    assert (await failure_of(provider.client())).retry_after == seconds


async def test_the_wait_may_be_a_date(provider):
    provider.plays(b"", 429, {"Retry-After": formatdate(time.time() + 100, usegmt=True)})
    assert 50 < (await failure_of(provider.client())).retry_after <= 100


@every_protocol
async def test_an_error_never_shows_the_key(provider, kind):
    provider.plays({"error": {"message": f"Bad key {KEY}, or sk-test-01****cdef\0\ud800. " + "x" * 9000}}, 401)
    error = await failure_of(provider.client(kind))
    assert "sk-test" not in error.detail + repr(error)
    assert error.detail.count("[key]") == 2
    assert len(error.detail.encode()) < 600


@every_protocol
async def test_a_redirect_is_not_followed(provider, kind):
    provider.plays(b"", 307, {"Location": f"http://127.0.0.1:{provider.port}/moved"})
    assert (await failure_of(provider.client(kind))).failure is Failure.ACCOUNT
    assert len(provider.paths) == 1


@every_protocol
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_the_guard_sees_the_address_that_is_dialled(provider, kind, host):
    seen = []

    def refuse(address, port):
        seen.append((address, port))
        raise ValueError("That address is private.")

    provider.plays(reply(kind, "Hi"))
    await provider.client(kind, host=host).complete(asking())  # leaves a connection that the guard must not inherit
    error = await failure_of(provider.client(kind, host=host, admit=refuse))
    assert (error.failure, error.detail) == (Failure.ACCOUNT, "That address is private.")
    with pytest.raises(ModelError, match="private"):
        await list_models(provider.endpoint(kind, host=host, admit=refuse))
    assert ("127.0.0.1", provider.port) in seen
    assert len(provider.paths) == 1


@every_protocol
async def test_a_server_that_is_down_is_an_outage(provider, kind):
    await provider.runner.cleanup()
    assert (await failure_of(provider.client(kind))).failure is Failure.OUTAGE


@every_protocol
@pytest.mark.parametrize("then", ["drop", "end"])
async def test_half_a_stream_is_lost(provider, kind, then):
    whole = reply(kind, "A reply of some length", streamed=True)
    provider.plays(whole[: whole.index(b"\n", len(whole) // 2) + 1], then=then)
    assert (await failure_of(provider.client(kind))).failure is Failure.LOST


@every_protocol
@pytest.mark.parametrize("body", [b"", b"<html>Sign in</html>", b'{"choices": [{"mess', b"[" * 100_000], ids=len)
async def test_a_reply_that_cannot_be_read_is_lost(provider, kind, body):
    provider.plays(body)
    assert (await failure_of(provider.client(kind))).failure is Failure.LOST


@every_protocol
async def test_an_error_inside_a_success_is_an_error(provider, kind):
    words = "Rate limit reached"
    provider.plays({"error": words if kind == "ollama" else {"message": words, "code": 429}})
    assert (await failure_of(provider.client(kind))).failure is Failure.RATE_LIMIT


@pytest.mark.parametrize("kind", ["anthropic", "openai", "openai_compatible"])
async def test_an_error_in_a_stream_may_be_billed_once_output_began(provider, kind):
    error = events({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    provider.plays(error)
    provider.plays(reply(kind, "Hello there", streamed=True).split(b"\n\n")[0] + b"\n\n" + error)
    errors = [await failure_of(provider.client(kind)) for _ in range(2)]
    assert [error.failure for error in errors] == [Failure.OUTAGE, Failure.LOST]
    assert all("Overloaded" in error.detail for error in errors)


async def test_a_shared_context_that_fills_during_a_stream_is_billable_contention(provider):
    error = {"error": {"code": 500, "message": "Context size has been exceeded."}}
    provider.plays(events({"choices": [{"delta": {"content": "Half"}}]}, error))
    error = await failure_of(provider.client())
    assert (error.failure, error.billable) == (Failure.CONTENTION, True)


@every_protocol
async def test_cancelling_hangs_up(provider, kind):
    provider.plays(b" ", then="hang")
    call = asyncio.create_task(provider.client(kind).complete(asking()))
    await provider.hanging.wait()
    await asyncio.sleep(0.01)
    call.cancel()
    await asyncio.wait_for(provider.hung_up.wait(), 5)
    assert call.cancelled()


@every_protocol
async def test_size_and_time_are_capped(provider, monkeypatch, kind):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1 << 20)
    provider.plays(b"{" + b" " * (2 << 20), then="hang")
    assert "larger than 1 MB" in (await failure_of(provider.client(kind))).detail
    monkeypatch.setattr(client, "CALL_SECONDS", 0.05)
    provider.plays(b" ", then="hang")
    assert (await failure_of(provider.client(kind))).failure is Failure.LOST


async def test_a_silent_server_is_given_up(provider, monkeypatch):
    monkeypatch.setattr(Anthropic, "silence", 0.05)
    provider.plays(b"", then="hang")
    assert "stopped answering" in (await failure_of(provider.client("anthropic"))).detail


@every_protocol
async def test_a_key_that_no_header_can_hold_must_be_mended(provider, kind):
    assert (await failure_of(provider.client(kind, key="sk-one\ntwo"))).failure is Failure.ACCOUNT
