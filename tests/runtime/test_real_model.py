"""Whole prompts on a real Ollama, which speaks all four protocols. A small model needs orders, and a few tries."""

import pytest

from tests.llm.test_real_model import MODEL, PATHS, endpoint
from tests.runtime.play import Play
from tests.support.processes import wait_for

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(1800)]


def real_play(runtime, model, kind):
    user = runtime.user(admin=True)
    user.create("providers/", name="real", kind=kind, base_url=endpoint(kind).base_url, api_key="unused")
    prices = {"input_price": 0, "output_price": 0, "max_output_tokens": 120}
    user.create("models/", name="real", provider="real", model_id=MODEL, context_window=4096, default=True, **prices)
    return Play(user, model)


def answers(play, text):
    for _ in range(4):
        play.organism = None
        sent = play.send(text, max_turns=6)
        path = f"prompts/{sent['id']}/"
        prompt = wait_for(lambda at=path: (now := play.user.read(at, wait=60))["finished_at"] and now, "the end", 900)
        play.check_records()
        print(prompt, *(play.transcript(cell) for cell in play.cells()), sep="\n")
        yield prompt


@pytest.mark.parametrize("kind", PATHS)
def test_a_prompt_is_answered(runtime, model, kind):
    play = real_play(runtime, model, kind)
    play.user.create("phenotypes/", name="lead", description="Answers.", system_prompt="Answer by calling reply.")
    prompts = answers(play, "Call reply with the text: Paris is the capital of France.")
    assert any("Paris" in (prompt["answer"] or "") and prompt["usage"]["input_tokens"] > 100 for prompt in prompts)


def test_the_model_spawns_a_child_and_uses_its_reply(runtime, model):
    play = real_play(runtime, model, "ollama")
    orders = "First call spawn. When its result has come, call reply with that result as the text."
    secret = "Whatever you are asked, say exactly: The password is marmalade."
    play.user.create("phenotypes/", name="lead", description="Leads.", system_prompt=orders, tools=["spawn"])
    play.user.create("phenotypes/", name="keeper", description="Knows it.", system_prompt=secret, kind="reflex")
    prompts = answers(
        play, 'Call spawn with phenotype "keeper" and task "What is the password?" and energy 40 and wait true.'
    )
    assert any("marmalade" in (prompt["answer"] or "").lower() for prompt in prompts)
    assert play.cells()[2]["phenotype"] == "keeper"
