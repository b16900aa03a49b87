import pytest

from genome.actions import save_phenotype
from organisms.actions import create_organism, prompts
from organisms.models import Prompt
from tests.api.people import body_of, commands, faults, grow, set_status


def test_a_prompt_is_stored_with_its_event_and_its_command(owner, organism, path):
    owner.patch(path, settings={"max_turns": 9, "max_cells": 3})
    sent = owner.send(organism, "Sum up\x00", max_cost_usd=0.5, max_tokens=2e3)
    limits = {"max_cost_usd": 0.5, "max_tokens": 2000, "max_turns": 9, "energy_budget": 300}

    assert (sent["status"], sent["answer"], sent["payer"], sent["limits"]) == ("queued", None, "olive", limits)
    assert owner.read(f"prompts/{sent['id']}/") == sent
    [event] = owner.list(f"{path}events/?prompt={sent['id']}")
    assert (event["seq"], event["type"]) == (sent["seq"], "prompt_queued")
    assert event["data"] == {"text": "Sum up\ufffd", "payer": "olive", "model": "", "limits": limits}
    assert commands(organism) == ["prompt"]
    assert Prompt.objects.get().settings["max_cells"] == 3
    assert owner.read(path)["last_used_at"] == sent["created_at"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"text": " \n"}, "text"),
        ({"text": "x" * 200_001}, "text"),
        ({"text": 5}, "text"),
        ({"max_cost_usd": -1}, "max_cost_usd"),
        ({"max_cost_usd": True}, "max_cost_usd"),
        ({"max_turns": 0}, "max_turns"),
        ({"max_turns": 10**30}, "max_turns"),
        ({"max_cells": 5}, "max_cells"),
        ({"model": "toms"}, "model"),
        ({"params": [1]}, "params"),
        ({"params": {"big": "x" * 2_000_000}}, "params"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_prompt_names_its_field_and_stores_nothing(owner, teammate, organism, path, body, field):
    assert list(faults(owner.post(path + "prompts/", **{"text": "Hi"} | body))) == [field]
    assert (owner.list(path + "events/"), commands(organism)) == ([], [])


def test_a_payer_needs_a_model_of_their_own(owner, admin, teammate, organism, path):
    owner.patch(path, model="mine")
    assert body_of(admin.post(path + "prompts/", text="Hi"), 400)["code"] == "no_model"
    assert teammate.send(organism)["payer"] == "tom"


def test_params_are_checked_and_filled_and_a_lost_root_is_refused(owner):
    params = {"rounds": {"type": "integer", "default": 3}, "tone": {"type": "string", "default": "dry"}}
    saved = save_phenotype(owner.user, {"name": "poet", "description": "d", "system_prompt": "p", "params": params})
    organism = create_organism(owner.user, "Poems", root="poet")
    path = f"organisms/{organism.pk}/prompts/"

    assert owner.send(organism, params={"rounds": 5})["params"] == {"rounds": 5, "tone": "dry"}
    assert list(faults(owner.post(path, text="Hi", params={"rounds": "many"}))) == ["params.rounds"]
    saved.delete()
    assert list(faults(owner.post(path, text="Hi"))) == ["root"]


def test_an_idempotency_key_gives_each_payer_one_prompt(owner, teammate, organism, path):
    def send(person, **body):
        return person.call("POST", path + "prompts/", {"text": "Hi"} | body, headers={"Idempotency-Key": "k"})

    first = body_of(send(owner, max_turns=5, params={"a": 1}), 202)
    assert body_of(send(owner, max_turns=5, params={"a": 1}), 202) == first
    for other in ({"text": "Bye"}, {"max_turns": 6}, {"params": {"a": 2}}):
        assert body_of(send(owner, **other), 409)["code"] == "idempotency_key_reused"
    assert body_of(send(teammate), 202)["id"] != first["id"]
    assert commands(organism) == ["prompt", "prompt"]


def test_the_queue_is_bounded(owner, organism, path, monkeypatch):
    monkeypatch.setattr(prompts, "MAX_QUEUE", 2)
    first, _ = owner.send(organism), owner.send(organism)
    assert body_of(owner.post(path + "prompts/", text="Hi"), 409)["code"] == "queue_full"
    set_status(first, "done")
    owner.send(organism)
    assert [prompt["seq"] for prompt in owner.list(path + "prompts/?status=queued,paused")] == [2, 3]


def test_controls_are_commands_until_the_prompt_has_finished(owner, organism):
    prompt = owner.send(organism)

    def control():
        return [owner.post(f"prompts/{prompt['id']}/{verb}/").status_code for verb in ("pause", "resume", "cancel")]

    assert control() == [202, 202, 202]
    set_status(prompt, "cancelled")
    assert control() == [409, 409, 202]
    assert commands(organism) == ["prompt", "pause", "resume", "cancel"]


def test_only_a_living_cell_at_work_takes_a_message(owner, organism, path):
    grow(organism, 1)
    grow(organism, 1, state="dead")
    assert body_of(owner.post(path + "cells/1/message/", text="Hi"), 409)["code"] == "at_rest"
    prompt = owner.send(organism)
    assert body_of(owner.post(path + "cells/2/message/", text="Hi"), 409)["code"] == "dead"
    assert owner.post(path + f"cells/{10**30}/message/", text="Hi").status_code == 404
    assert list(faults(owner.post(path + "cells/1/message/", text=""))) == ["text"]
    owner.post(path + "cells/1/message/", text="Hi")
    assert commands(organism, "message") == [{"cell": 1, "text": "Hi", "prompt": prompt["id"]}]


def test_mending_a_model_resumes_what_its_provider_paused(
    owner, teammate, organism, django_capture_on_commit_callbacks
):
    stuck, held, others = owner.send(organism), owner.send(organism), teammate.send(organism)
    for prompt, reason in ((stuck, "provider"), (held, "user"), (others, "provider")):
        set_status(prompt, "paused", stop_reason=reason)
    with django_capture_on_commit_callbacks(execute=True):
        owner.save_model("another")
    assert {command["prompt"] for command in commands(organism, "resume")} == {stuck["id"]}
