import re
import time

from tests.genome.conftest import mind
from tests.support.processes import wait_for
from tests.support.scripted import call, calls


def test_an_edit_applies_to_the_next_cell_spawned_within_a_prompt(served, model):
    user, edited = served.user(admin=True), []
    user.use(model)
    user.create("phenotypes/", **mind("aide", system_prompt="EDITION-1"))

    def script(request):
        if "EDITION" in request.system:
            return request.system.split()[0]
        if request.turn == 2:
            return " ".join(request.results)
        wait = {"until": lambda: edited} if request.turn else {}
        return calls(call("spawn", phenotype="aide", task=f"Part {request.turn}."), **wait)

    model.script = script
    prompt = user.send(user.create("organisms/", name="Edits", settings={"appraisal": "self"}), "Go.")
    wait_for(lambda: model.received == 3, "the root's second turn", 30)
    assert user.patch("phenotypes/aide/", system_prompt="EDITION-2").status_code == 200
    time.sleep(1.5)  # a runner hears of it over the bus, or within a second by polling
    edited.append(True)
    assert re.findall(r"EDITION-\d", user.finish(prompt)["answer"]) == ["EDITION-1", "EDITION-2"]
