"""`genesis_stem`, on a scripted model that plans, codes, thinks, judges and writes."""

import json
import re
from collections import Counter

import pytest

from tests.scripts.stage import Stage
from tests.support.scripted import Reply, call, calls

GATHER = 'emit("FOUND " + await think("THINK " + text))'
COMBINE = 'emit("COMBINED " + " + ".join(params["inputs"].values()))'
CUT = object()
TASK = "Compare solar panels and heat pumps for a house in Oslo."


class Studio(Stage):
    """`code[name]` are an agent's drafts, in order; the last one repeats."""

    def __init__(self, product, model):
        super().__init__(product, model)
        self.settings = {"appraisal": "judge"}
        self.plan = {"gatherers": ["cost_finder", "climate_finder"], "synthesisers": ["weigher"]}
        self.code, self.quality, self.asked = {}, 90, Counter()
        self.coder_prompts = []
        model.judge = lambda request: calls(call("verdict", quality=self.quality, intent=90, flags=[], reason="Fine."))

    def _answer(self, request):
        if request.system.startswith("You plan"):
            self.asked["plan"] += 1
            return self.plan if isinstance(self.plan, str) else json.dumps(self._plan())
        if request.system.startswith("You write one agent"):
            name = re.search(r"agent (\w+)\.", request.task)[1]
            drafts = self.code.get(name, [GATHER if "Gatherer" in request.task else COMBINE])
            self.asked[name] += 1
            self.coder_prompts.append(request.task)
            if drafts == [CUT]:
                return Reply("```python\nemit('half", finish="length")
            return f"Here it is:\n```python\n{drafts[min(self.asked[name], len(drafts)) - 1]}\n```\nEnjoy."
        if request.system.startswith("You write the final"):
            return f"ANSWER\n{request.task}"
        self.thoughts.append(request.task)
        return self.thought(request)

    def _plan(self):
        def agent(name):
            return {"name": name, "role": f"Studies {name}.", "brief": f"BRIEF of {name}"}

        return {wave: list(map(agent, names)) for wave, names in self.plan.items()}

    def begin(self):
        self.organism = self.user.create("organisms/", name="x", root="genesis_stem", settings=self.settings)
        self.asked.clear()

    def grow(self, task=TASK, **params):
        self.begin()
        return self.answer(task, params=params)


@pytest.fixture
def studio(stage, runtime, model):
    studio = Studio(runtime, model)
    yield studio
    studio.check_records()


def test_gatherers_work_together_and_synthesisers_read_them(studio):
    studio.thought = lambda request: Reply(request.task.split("\n")[0], until=lambda: len(studio.thoughts) == 2)
    answer = studio.grow(context="IT HAS A FLAT ROOF", format="action_plan")
    assert "COMBINED FOUND THINK Your brief: BRIEF of cost_finder + FOUND THINK Your brief: BRIEF of climate" in answer
    assert "action plan" in answer
    assert "Missing" not in answer
    assert all("FLAT ROOF" in thought and TASK in thought for thought in studio.thoughts)
    assert not any("Oslo" in prompt for prompt in studio.coder_prompts)
    (read,) = studio.events("genesis_inputs")
    assert read["data"] == {"agent": "weigher", "sources": ["cost_finder", "climate_finder"]}
    assert studio.steps(4, "code")[0]["text"] == COMBINE
    assert studio.events("progress")[-1]["data"]["percent"] == 100


def test_bad_code_goes_back_once_and_a_second_failure_costs_only_that_agent(studio):
    studio.plan["gatherers"] = ["unchecked", "crashing", "hopeless", "silent"]
    studio.code = {
        "unchecked": ["import requests\nemit(1)", 'emit("MENDED CHECK")'],
        "crashing": ["emit({}['key'])", 'emit("MENDED RUN")'],
        "hopeless": ["emit(1 / 0)"],
        "silent": ['emit("")'],
    }
    answer, missing = studio.grow().split("## Missing")
    assert "COMBINED MENDED CHECK + MENDED RUN" in answer
    assert "hopeless (BRIEF of hopeless): ZeroDivisionError" in missing
    assert "silent (BRIEF of silent): It ran to its end, but emitted nothing" in missing
    assert [studio.asked[name] for name in studio.code] == [2, 2, 2, 2]
    assert any("no module requests" in prompt for prompt in studio.coder_prompts)
    assert any("KeyError" in prompt for prompt in studio.coder_prompts)


def test_code_that_was_cut_off_is_asked_for_again_and_named_as_that(studio):
    studio.code = {"cost_finder": [CUT]}
    assert "(BRIEF of cost_finder): The code was too long" in studio.grow()
    assert sum("was cut off" in prompt for prompt in studio.coder_prompts) == 1


def test_with_no_plan_and_no_code_it_says_so(studio):
    studio.plan, studio.code = "no JSON at all", {"generalist": ["this is not Python"]}
    answer = studio.grow()
    assert answer.startswith("No agent finished its work")
    assert "The plan: One agent had to take the whole task" in answer
    assert studio.asked == {"plan": 2, "generalist": 2}


def test_the_team_keeps_to_its_size_and_takes_no_name_that_a_person_gave(studio):
    studio.plan = {"gatherers": ["Critic!", "critic", "42", "extra"], "synthesisers": ["weigher"]}
    studio.grow(gatherers=3, synthesisers=0)
    assert sorted(cell["phenotype"] for cell in studio.cells().values()) == [
        *("agent", "critic_2", "critic_3", "genesis_stem")
    ]


def test_each_agent_has_its_own_limits(studio):
    studio.code = {
        "cost_finder": ['while True:\n    emit(await think("x" * 900))'],
        "weigher": ["await sleep(99)\nemit(1)"],
    }
    missing = studio.grow(agent_tokens=2000, agent_seconds=10).partition("## Missing")[2]
    assert "limit of 2,000 tokens" in missing
    assert "limit of 10 seconds" in missing
    assert "climate_finder" not in missing


def test_a_sub_agent_is_granted_if_the_request_is_specific_new_and_within_depth(studio):
    def asking(*requests):
        return ["".join(f"await send_message('parent', {request!r})\n" for request in requests) + "emit('DONE')"]

    specific = "Find the Norwegian subsidy for ground source pumps"
    studio.code = {
        "cost_finder": asking("help", TASK, specific, specific + "."),
        "cost_finder_helper": asking("Look up electricity tariffs during winter nights"),
    }
    assert "## cost_finder_helper" in studio.grow()
    assert [event["data"]["why"] for event in studio.events("genesis_request")] == [
        "It is not specific.",
        "The team already has that work.",
        "",
        "The team already has that work.",
        "It would be deeper than the depth allows.",
    ]


def test_at_a_limit_it_answers_with_what_its_agents_finished(studio):
    studio.settings, studio.plan["gatherers"] = {"appraisal": "self"}, ["cost_finder"]
    studio.begin()
    prompt = studio.ask(TASK, max_turns=5)
    assert prompt["stop_reason"] == "turns"
    assert "## weigher\n\nCOMBINED FOUND" in prompt["answer"]
    assert "partial" in prompt["answer"]


@pytest.mark.parametrize(("quality", "written"), [(90, 0), (30, 3)])
def test_a_second_similar_task_reuses_the_code_that_scored_well(studio, quality, written):
    studio.quality = quality
    studio.grow()
    first = len(studio.model.requests)
    assert "COMBINED" in studio.grow("Compare solar panels and heat pumps for a house in Bergen.")
    assert len(studio.model.requests) - first == first - 3 + written
    assert sum(bool(event["data"].get("revived")) for event in studio.events("phenotype_added")) == 3 - written
