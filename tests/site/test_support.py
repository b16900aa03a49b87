import asyncio

import httpx
import openai
import pytest

from tests.support.browser import violations
from tests.support.scripted import Reply, call


def test_the_official_client_reads_the_same_reply_whole_and_streamed(model):
    model.script = lambda request: Reply("word " * 20, calls=[call("spawn", task="t" * 60)], usage=(7, 3))
    request = {"model": "scripted", "messages": [{"role": "user", "content": "Hello"}]}
    with openai.OpenAI(base_url=model.url, api_key="k") as client:
        whole = client.chat.completions.create(**request)
        with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
            streamed = stream.get_final_completion()
    for completion in (whole, streamed):
        message = completion.choices[0].message
        assert message.content == "word " * 20
        assert message.tool_calls[0].function.arguments == '{"task": "' + "t" * 60 + '"}'
        assert completion.usage.total_tokens == 10
    assert model.bill(1e6, 2e6) == 26


@pytest.mark.parametrize(
    "last",
    [
        {"role": "tool", "tool_call_id": "a", "content": "orphan"},
        {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "x", "arguments": "{}"}}]},
    ],
)
def test_a_broken_history_is_refused(model, last):
    body = {"model": "scripted", "messages": [{"role": "user", "content": "Hello"}, last]}
    assert httpx.post(f"{model.url}/chat/completions", json=body).status_code == 400
    assert model.faults.pop()


@pytest.mark.parametrize("again", [1, 2])
class TestBrowserAndAsyncTestsTakeTurns:
    def test_axe_finds_a_fault(self, page, again):
        page.set_content("<img src='data:,'>")
        assert any(found.startswith("image-alt") for found in violations(page))

    async def test_async(self, again):
        assert await asyncio.to_thread(int, "3") == 3
