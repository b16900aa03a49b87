"""Genesis on a real Ollama. A small model writes bad plans and bad code, and each must end in a clear result."""

import pytest

from tests.llm.test_real_model import MODEL, endpoint
from tests.runtime.play import Play
from tests.support.processes import wait_for

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(1800)]


def test_genesis_ends_in_an_answer(runtime, model):
    user = runtime.user(admin=True)
    user.create("providers/", name="real", kind="ollama", base_url=endpoint("ollama").base_url)
    free = {"input_price": 0, "output_price": 0, "max_output_tokens": 300}
    user.create("models/", name="real", provider="real", model_id=MODEL, context_window=4096, default=True, **free)
    play = Play(user, model)
    settings = {"appraisal": "judge", "tool_profiles": []}
    play.organism = user.create("organisms/", name="x", root="genesis_stem", settings=settings)
    sent = play.send("Should a small bakery open on Sundays?", params={"gatherers": 2, "synthesisers": 1}, max_turns=16)
    prompt = wait_for(lambda: (now := user.read(f"prompts/{sent['id']}/", wait=60))["finished_at"] and now, "it", 1500)
    print(prompt, *(entry for cell in play.cells() for entry in play.transcript(cell)), sep="\n")
    print(*play.events("verdict", "genesis_mend", "genesis_request"), sep="\n")
    assert prompt["status"] == "done"
    assert prompt["answer"].strip()
    assert "Traceback" not in runtime.log
    play.check_records()
