"""Renaming, replacing and removing models never sends work to a model that nobody chose."""

from threading import Event

import pytest

from tests.runtime.play import Play, echo, spawn
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls, reply


def list_model_ids(model):
    return [request.body["model"] for request in model.requests]


def get_path(user, collection, name):
    return next(f"{collection}/{row['id']}/" for row in user.list(f"{collection}/") if row["name"] == name)


def wait_for_commands(runtime, play):
    code = (
        f"from organisms.models import Command; print(Command.objects.filter(organism='{play.organism['id']}').count())"
    )
    wait_for(
        lambda: runtime.run("shell", "--no-imports", "-c", code).stdout.strip() == "0", "the commands to be applied"
    )


def wait_for_pause_after_automatic_resume(runtime, play, prompt):
    wait_for_commands(runtime, play)
    assert play.events("prompt_resumed")
    play.until(prompt, "paused")


def start_held_prompt(play, **options):
    """Returns the prompt, with its first call in flight, and the event that lets that call finish."""
    is_released = Event()
    play.lead(calls(call("introspect"), until=is_released), reply("Done."))
    prompt = play.send(**options)
    play.heard_from("lead")
    return prompt, is_released


@pytest.mark.parametrize("collection", ["models", "providers"])
def test_removal_pauses_a_running_prompt_until_its_payer_resumes_it(runtime, play, model, collection):
    play.user.use(model, "other", model_id="other", default=False)
    prompt, is_released = start_held_prompt(play)
    path = get_path(play.user, collection, "scripted")
    assert [(row["kind"], row["id"]) for row in play.user.list(path + "references/")] == [("prompt", prompt["id"])]

    play.user.delete(path)
    wait_for_commands(runtime, play)
    is_released.set()
    assert "scripted was removed" in play.until(prompt, "paused")["error"]
    play.user.use(model, "third", model_id="third")
    wait_for_pause_after_automatic_resume(runtime, play, prompt)
    assert list_model_ids(model) == ["scripted"]

    play.act(f"prompts/{prompt['id']}/resume/")
    play.until(prompt, "done")
    assert list_model_ids(model) == ["scripted", "third"]


def test_calls_that_wait_for_a_slot_are_not_sent_after_a_removal(runtime, new_play, model):
    play, is_released = new_play(max_concurrency=1), Event()
    play.lead(calls(*(spawn("worker", f"Part {index}") for index in range(4))), echo)
    play.mind("worker", Reply("Done.", until=is_released))
    prompt = play.send()
    play.heard_from("worker")

    play.user.delete(get_path(play.user, "providers", "scripted"))
    wait_for_commands(runtime, play)
    is_released.set()

    play.until(prompt, "paused")
    assert len(play.requests["worker"]) == 1
    play.act(f"prompts/{prompt['id']}/cancel/")
    play.until(prompt, "cancelled")


def test_a_queued_prompt_whose_model_is_removed_pauses(runtime, play, model):
    play.user.use(model, "named", model_id="named", default=False)
    _, is_released = start_held_prompt(play)
    queued = play.send(model="named")
    play.user.delete(get_path(play.user, "models", "named"))
    is_released.set()

    assert "named was removed" in play.until(queued, "paused")["error"]
    play.user.use(model, "named2", model_id="replacement", default=False)
    assert play.user.patch(get_path(play.user, "models", "named2"), name="named").is_success
    play.until(queued, "done")
    assert list_model_ids(model) == ["scripted", "scripted", "replacement"]


def test_a_new_default_does_not_take_over_a_paused_prompt(runtime, play, model):
    play.lead(lambda request: Reply("Wrong key.", status=401) if request.body["model"] == "scripted" else "Done.")
    prompt = play.until(play.send(), "paused")
    play.user.use(model, "other", model_id="other")
    wait_for_pause_after_automatic_resume(runtime, play, prompt)
    assert set(list_model_ids(model)) == {"scripted"}
    play.act(f"prompts/{prompt['id']}/resume/")
    assert play.until(prompt, "done")["answer"] == "Done."
    assert [event["data"] for event in play.events("model_fallback")] == [{"wanted": "scripted", "used": "other"}]


def test_a_new_cell_does_not_move_to_another_model_after_a_removal(runtime, play, model):
    play.user.use(model, "other", model_id="other", default=False)
    is_released = Event()
    invention = call("add_phenotype", name="helper", description="Helps.", system_prompt="Help.")
    play.lead(calls(invention, spawn("helper"), until=is_released), echo)
    play.turns["other"] = ["Helped."]
    prompt = play.send()
    play.heard_from("lead")
    path = get_path(play.user, "models", "scripted")
    assert play.user.patch(path, name="renamed").is_success
    play.user.delete(path)
    wait_for_commands(runtime, play)
    is_released.set()

    play.until(prompt, "paused")
    assert list_model_ids(model) == ["scripted"]
    play.act(f"prompts/{prompt['id']}/resume/")
    play.until(prompt, "done")


def test_a_queued_prompt_pauses_if_its_organisms_model_is_removed(runtime, play, model):
    play.user.use(model, "cheap", model_id="cheap", default=False)
    _, is_released = start_held_prompt(play, model="scripted")
    assert play.user.patch(play.path, model="cheap").is_success
    queued = play.send()
    play.user.delete(get_path(play.user, "models", "cheap"))
    is_released.set()

    assert "cheap was removed" in play.until(queued, "paused")["error"]
    play.act(f"prompts/{queued['id']}/resume/")
    play.until(queued, "done")
    assert [event["data"] for event in play.events("model_fallback")] == [{"wanted": "cheap", "used": "scripted"}]


def test_deleting_a_payer_cancels_their_prompt_in_a_teammates_organism(runtime, play, model):
    teammate = Play(runtime.user(admin=True), model)
    teammate.user.use(model)
    team = play.user.create("teams/", name=play.user.username)
    play.user.create(f"teams/{team['id']}/members/", username=teammate.user.username, role="member")
    teammate.organism = play.organism = play.user.create("organisms/", name="x", team=team["id"])
    model.script = lambda request: Reply("Never.", until=Event())
    prompt = teammate.send()
    wait_for(lambda: model.requests, "the first call")

    code = f"from accounts.models import User; User.objects.get(username='{teammate.user.username}').delete()"
    runtime.run("shell", "--no-imports", "-c", code)

    play.until(prompt, "cancelled")
    assert len(model.requests) == 1


@pytest.mark.parametrize("change", ["close the provider", "move the model"])
def test_withdrawing_an_open_model_stops_other_users_calls(new_product, backing, model, change):
    product = new_product(**backing())
    product.serve()
    admin, play = product.user(admin=True), Play(product.user(), model)
    provider = admin.create("providers/", name="open", kind="openai_compatible", base_url=model.url, open_to_all=True)
    admin.create("providers/", name="private", kind="openai_compatible", base_url=model.url)
    shared = admin.create("models/", name="shared", provider="open", model_id="scripted")
    prompt, is_released = start_held_prompt(play)

    if change == "close the provider":
        assert admin.patch(f"providers/{provider['id']}/", open_to_all=False).is_success
    else:
        assert admin.patch(f"models/{shared['id']}/", provider="private").is_success
    wait_for_commands(product, play)
    is_released.set()

    assert "shared was removed" in play.until(prompt, "paused")["error"]
    assert len(model.requests) == 1


def test_every_reference_follows_a_rename(play, model):
    user = play.user
    user.use(model, "cheap", model_id="cheap", default=False)
    team = user.create("teams/", name=user.username)
    play.mind("pinned", "Done.", model="cheap")
    user.create(
        "phenotypes/", name="coded", description="Thinks.", kind="script", code="emit(await think(text, model='cheap'))"
    )
    play.turns["other"] = ["Done."]
    own = user.create("organisms/", name="own", model="cheap", settings={"judge_model": "cheap"})
    shared = user.create("organisms/", name="shared", model="cheap", team=team["id"])
    trigger = user.create(f"organisms/{own['id']}/triggers/", kind="webhook", name="hook", model="cheap")
    path = get_path(user, "models", "cheap")
    expected = [("organism", "own"), ("organism", "shared"), ("phenotype", "pinned"), ("trigger", "hook")]
    assert [(row["kind"], row["name"]) for row in user.list(path + "references/")] == expected

    for name in ("renamed once", "renamed"):
        assert user.patch(path, name=name).is_success

    assert [(row["kind"], row["name"]) for row in user.list(path + "references/")] == expected
    own = user.read(f"organisms/{own['id']}/")
    stored = [own, user.read(f"triggers/{trigger['id']}/"), user.read("phenotypes/pinned/")]
    assert [*(row["model"] for row in stored), own["settings"]["judge_model"]] == ["renamed"] * 4
    for organism in (own, shared, *(user.create("organisms/", name="x", root=root) for root in ("pinned", "coded"))):
        assert user.ask(organism, "Go.")["answer"] == "Done."
    assert list_model_ids(model) == ["cheap"] * 4


def test_a_former_name_can_be_given_to_another_model(play, model):
    assert play.user.patch(get_path(play.user, "models", "scripted"), name="old").is_success
    play.user.create("models/", name="scripted", provider="scripted", model_id="new")
    play.lead("Done.")
    play.answer(model="scripted")
    assert list_model_ids(model) == ["new"]


def test_each_prompt_reports_its_own_fallback(play):
    play.lead("Done.", model="missing")
    prompt_ids = [play.ask()["id"] for _ in range(2)]
    assert [event["prompt"] for event in play.events("model_fallback")] == prompt_ids


def test_saving_a_phenotype_with_an_unknown_model_warns(play):
    fields = {"description": "Helps.", "system_prompt": "Help."}
    (warning,) = play.user.create("phenotypes/", name="lost", model="missing", **fields)["warnings"]
    assert "model='missing'" in warning
    assert play.user.patch("phenotypes/lost/", model="scripted").json()["warnings"] == []
