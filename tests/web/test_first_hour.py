"""The places where a newcomer would otherwise have to guess."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import follow, violations
from tests.support.scripted import Reply, reply
from tests.web.stories import click_cell, send, watch


def test_roots_are_grouped_and_described_and_inner_parts_are_left_out(tab, ada):
    tab.goto(ada.url + "/organisms/")
    tab.get_by_text("Root, model and limit").click()
    root = tab.get_by_label("Root phenotype")
    offered = root.locator("option").all_text_contents()
    assert offered[0] == "stem"
    assert not {"idea_judge", "genesis_coder", "improvement", "label"} & set(offered)
    expect(root.locator("optgroup[label='Built-in methods']")).to_contain_text("evolution")
    root.select_option("evolution")
    expect(tab.locator("#id_root_helptext")).to_contain_text("competing ideas")
    expect(tab.locator(".prompt-box summary")).to_have_text("evolution · up to $2.00")
    assert violations(tab) == []


@pytest.mark.parametrize(
    ("kind", "prompt", "answer"),
    [("tissue", "Buy flour", "Noted: Buy flour"), ("script", "Buy flour", "That is 2 words.")],
)
def test_the_editors_example_runs_from_the_phenotypes_page(tab, ada, kind, prompt, answer):
    tab.goto(ada.url + "/library/")
    follow(tab.get_by_role("link", name="New phenotype"))
    tab.get_by_label("Name", exact=True).fill("first")
    tab.get_by_label("Description").fill("A first try.")
    tab.get_by_label("Kind").select_option("tool")
    tab.get_by_label("Kind").select_option(kind)
    expect(tab.get_by_label("System prompt")).to_be_hidden()
    tab.get_by_role("button", name="Save").click()
    tab.get_by_role("button", name="Start an organism").click()
    expect(tab.locator("#connection")).to_have_attribute("data-status", "live")
    send(tab, prompt)
    expect(tab.locator(".answer")).to_have_text(answer)


def test_changing_the_kind_keeps_what_was_typed(tab, ada):
    tab.goto(ada.url + "/library/")
    follow(tab.get_by_role("link", name="New phenotype"))
    tab.get_by_label("System prompt").fill("Be brief.")
    tab.get_by_label("Other fields").fill("max_tokens: 900")
    tab.get_by_label("Kind").select_option("tissue")
    expect(tab.get_by_label("System prompt")).to_be_visible()
    expect(tab.get_by_label("Other fields")).to_have_value("max_tokens: 900")


def test_sending_closes_the_fold_and_a_slow_turn_shows_a_clock(tab, ada, organism, model, gate):
    model.script = lambda request: Reply("At last.", until=gate)
    watch(tab, ada, organism)
    tab.get_by_text("Model and limits").click()
    turns = tab.locator("#composer").get_by_label("Turns")
    turns.fill("7")
    send(tab, "Take your time")
    expect(turns).to_be_hidden()
    expect(tab.locator("#composer summary")).to_have_text("7 turns · up to $2.00")
    expect(tab.locator(".outcome")).to_contain_text("s on this step")
    gate.set()
    expect(tab.locator(".answer")).to_have_text("At last.")


def test_the_first_prompt_takes_the_params_of_the_chosen_root(tab, ada):
    params = {"mark": {"required": True}, "times": {"default": 2}, "end": {"default": " a\nb"}}
    code = "emit(text + params['mark'] * params['times'] * (params['end'] == ' a\\nb'))"
    ada.create("phenotypes/", name="shout", description="Shouts.", kind="script", code=code, params=params)
    tab.goto(ada.url + "/organisms/")
    tab.get_by_text("Root, model and limit").click()
    tab.get_by_label("Root phenotype").select_option("shout")
    tab.get_by_label("Mark").fill("!")
    tab.get_by_label("Times").fill("3")
    assert violations(tab) == []
    tab.get_by_role("textbox", name="Prompt").fill("Hello")
    tab.get_by_role("button", name="Send").click()
    expect(tab.locator(".answer")).to_have_text("Hello!!!")


def test_an_empty_answer_is_named_as_such(tab, ada, organism, model):
    model.script = lambda request: reply("")
    watch(tab, ada, organism)
    send(tab, "Say nothing")
    expect(tab.locator(".outcome")).to_have_text("Done. The answer is empty.")


def test_a_lasting_cell_shows_its_latest_task_beside_its_first(tab, ada, organism):
    for text in ("Begin", "Go further", "Finish"):
        ada.ask(organism, text)
    watch(tab, ada, organism)
    click_cell(tab, 1)
    expect(tab.locator("details", has=tab.get_by_text("Task", exact=True))).to_have_text("TaskBeginLatestFinish")


@pytest.mark.parametrize("with_file", [False, True])
def test_the_home_pages_limit_applies_to_every_prompt_of_the_organism(tab, ada, with_file):
    tab.goto(ada.url + "/organisms/")
    tab.get_by_text("Root, model and limit").click()
    tab.get_by_label("Money (USD)").fill("0.4")
    if with_file:
        tab.locator(".attach-input").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"Words"})
    else:
        send(tab, "Why two tides?")
    expect(tab.locator("#composer [data-cost-limit]")).to_have_text("up to $0.40")

    [organism] = ada.list("organisms/")
    ada.send(organism, "And why not three?")
    prompts = ada.list(f"organisms/{organism['id']}/prompts/")
    assert [prompt["limits"]["max_cost_usd"] for prompt in prompts] == [0.4] * (1 if with_file else 2)
