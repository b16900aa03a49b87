"""A released data directory and a released backup open whole, and their unfinished work goes on."""

import json
from collections import Counter
from dataclasses import dataclass

import pytest

from tests.released.fixtures import (
    MANIFEST,
    RECORDED_RESPONSES,
    ScenarioModel,
    assert_contains,
    get_path,
    install_data_directory,
    restore_backup,
)
from tests.released.scenario import COMPACTED_TEXT, SUMMARY, get_request_key
from tests.released.sessions import open_session
from tests.support.processes import wait_for
from tests.support.served import Client, Product, expect

# For each prompt that needs no person: the requests that were in flight at the kill, and those that follow them.
REMAINING_REQUESTS = {
    "mind": ["grandchild/0", "judge/grandchild", "judge/unjudged", "waiting-child/1", "judge/waiting-child", "mind/1"],
    "follow-up": ["follow-up/0", "recall/0", "judge/recall", "follow-up/1"],
    "script": ["think-pending/0", "script-pending-child/0", "judge/script-pending-child"],
    "tissue": ["second-word/0", "third-word/0"],
    "cut-off": ["cut-off/1"],
    "code": ["code-pending/0", "code/1"],
    "compaction": ["compacted/0"],
    "evolution": ["idea-mutator/0", "idea-judge/0"],
    "queued": ["queued/0"],
}
REMAINING_TRIAL_REQUESTS = ["trial-pending/0", "trial-wrong/0"]


@dataclass
class Site:
    product: Product
    model: ScenarioModel
    clients: dict[str, Client]
    initial_responses: dict  # by path, read before a runner started
    prompts: dict  # by name, once they have finished
    resumed_requests: list  # those that the model received until then

    @property
    def ada(self):
        return self.clients["ada"]

    def get_resumed_request(self, key):
        [request] = [request for request in self.resumed_requests if get_request_key(request) == key]
        return request


@pytest.fixture(scope="module", params=[install_data_directory, restore_backup], ids=["data_directory", "backup"])
def site(request, create_database_env, tmp_path_factory):
    with ScenarioModel() as model, Product(tmp_path_factory.mktemp("released"), **create_database_env()) as product:
        request.param(product, model.url)
        clients = {name: Client(product.url, name, token) for name, token in MANIFEST["tokens"].items()}
        product.clients += clients.values()
        ada = clients["ada"]

        product.serve("--no-runner")
        initial_responses = {path: ada.read(path) for path in RECORDED_RESPONSES}
        product.stop(product.server)

        product.serve()
        prompts = {name: ada.finish({"id": MANIFEST["prompts"][name]}) for name in REMAINING_REQUESTS}
        wait_for(lambda: ada.read(get_path("trials", "unfinished"))["finished_at"], "the unfinished trial")
        [scheduled] = wait_for(lambda: ada.list(get_path("organisms", "schedule") + "prompts/"), "the schedule")
        prompts["schedule"] = ada.finish(scheduled)
        yield Site(product, model, clients, initial_responses, prompts, list(model.requests))
        assert not model.faults, "\n".join(model.faults)
        assert "Traceback" not in product.log, product.log


def get_answer(prompt):
    assert (prompt["status"], prompt["stop_reason"]) == ("done", "answered"), prompt
    return prompt["answer"]


def test_every_response_holds_what_the_release_returned(site):
    for path, recorded in RECORDED_RESPONSES.items():
        expected = json.loads(json.dumps(recorded).replace(MANIFEST["model_url"], site.model.url))
        assert_contains(site.initial_responses[path], expected, path)


def test_passwords_work(site):
    for username, password, is_valid in [("bob", MANIFEST["password"], True), ("eve", "a wrong password", False)]:
        with open_session(site.product.url, username, password) as session:
            assert session.get("/api/v1/me/").status_code == (200 if is_valid else 401)


def test_tokens_keep_their_users_and_roles(site):
    assert {name: client.read("me/")["admin"] for name, client in site.clients.items()} == {
        "ada": True,
        "bob": False,
        "eve": False,
    }
    revoked = {"Authorization": f"Bearer {MANIFEST['revoked_token']}"}
    assert site.ada.http.get("me/", headers=revoked).status_code == 401
    shared, viewer = get_path("organisms", "documents"), site.clients["bob"]
    assert viewer.read(f"{shared}search/", q="Zürich")["results"][0]["slug"] == "doc.suppliers.csv"
    assert viewer.post(f"{shared}prompts/", text="<<refused>>").status_code == 403
    assert viewer.get(get_path("organisms", "mind")).status_code == 404
    assert site.clients["eve"].get(shared).status_code == 404


def test_stored_keys_reach_their_services(site):
    sent = {(request.body["model"], request.headers["Authorization"]) for request in site.resumed_requests}
    assert sent == {(f"scripted-{name}", f"Bearer {MANIFEST['api_keys'][name]}") for name in ("large", "small")}
    site.ada.post(f"connections/{MANIFEST['connection']}/test/").raise_for_status()
    assert site.model.search_api_keys == [MANIFEST["api_keys"]["search"]]


def test_fossils_are_searchable(site):
    [fossil] = site.ada.list("fossils/", q="fossil", organism=MANIFEST["organisms"]["documents"])
    assert (fossil["result"], fossil["quality"]) == ("result of fossil", 80)


def test_no_finished_call_is_repeated(site):
    expected = Counter([*REMAINING_TRIAL_REQUESTS, "schedule/0"])
    for keys in REMAINING_REQUESTS.values():
        expected.update(keys)
    assert Counter(map(get_request_key, site.resumed_requests)) == expected


@pytest.mark.parametrize("name", ["mind", "script", "tissue"])
def test_usage_and_events_continue_from_the_stored_ones(site, name):
    path, prompt = get_path("organisms", name), site.prompts[name]
    [before] = [each for each in RECORDED_RESPONSES[f"{path}prompts/"]["results"] if each["id"] == prompt["id"]]
    usages = [site.get_resumed_request(key).usage for key in REMAINING_REQUESTS[name]]
    added_cost = sum(input_tokens + 2 * output_tokens for input_tokens, output_tokens in usages) / 1e6
    assert prompt["usage"]["turns"] == before["usage"]["turns"] + len(usages)
    assert prompt["usage"]["cost_usd"] == pytest.approx(before["usage"]["cost_usd"] + added_cost)
    assert prompt["usage"]["assumed_cost_usd"] > 0  # the reservations of the calls that were in flight
    assert_contains(prompt["limits"], before["limits"], "limits")

    events, recorded = site.ada.list(f"{path}events/"), RECORDED_RESPONSES[f"{path}events/"]["results"]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert_contains(events[: len(recorded)], recorded, "events")
    assert [event["type"] for event in events if event["prompt"] == prompt["id"]].count("prompt_finished") == 1


def test_a_mind_gets_the_results_of_all_its_children(site):
    assert get_answer(site.prompts["mind"]) == "result of mind"
    results = site.get_resumed_request("mind/1").results[-3:]
    for child, result in zip(("finished-child", "waiting-child", "unjudged"), results, strict=True):
        assert f"result of {child}" in result and "quality 80" in result
    assert "result of grandchild" in site.get_resumed_request("waiting-child/1").results[0]


def test_a_signal_in_an_inbox_is_delivered_once(site):
    assert site.get_resumed_request("grandchild/0").heard.count("Use metric units.") == 1


def test_a_queued_prompt_reaches_a_hibernating_cell_of_an_invented_phenotype(site):
    assert get_answer(site.prompts["follow-up"]) == "result of follow-up"
    request = site.get_resumed_request("recall/0")
    assert "Keep the word." in request.system and "heliotrope" in json.dumps(request.messages)
    assert "result of recall" in site.get_resumed_request("follow-up/1").results[-1]


def test_a_prompt_that_no_runner_had_read_is_answered(site):
    assert get_answer(site.prompts["queued"]) == "result of queued"


def test_a_cut_off_reply_keeps_its_first_half(site):
    assert get_answer(site.prompts["cut-off"]) == "The first half, and the second half."


def test_a_compacted_mind_continues_from_its_summary_and_last_turn(site):
    assert get_answer(site.prompts["compaction"]) == "result of compacted"
    context = json.dumps(site.get_resumed_request("compacted/0").messages)
    assert SUMMARY in context and "Count the wells." in context and COMPACTED_TEXT not in context


def test_a_script_replays_its_steps_clock_and_random_numbers(site):
    nonce = RECORDED_RESPONSES[get_path("organisms", "script") + "artifacts/nonce/"]["content"]
    stored = ["result of think-plain", *["result of think-repeated"] * 2, 7, 9, "appended finished"]
    stored += ["result of script-finished-child"]
    resumed = ["result of think-pending", "result of script-pending-child", "unknown_outcome"]
    expected = {"results": stored + resumed, "run_count": 2, "unit": "feet", "nonce": nonce}
    assert json.loads(get_answer(site.prompts["script"])) == expected
    assert not (site.product.folder / "ledger.txt").exists(), "A call of append_entry was repeated."
    assert site.ada.read(get_path("organisms", "script") + "artifacts/nonce/")["version"] == 1


def test_run_python_replays_its_finished_call(site):
    assert get_answer(site.prompts["code"]) == "result of code"
    [result] = site.get_resumed_request("code/1").results
    assert "result of code-finished" in result and "result of code-pending" in result


def test_an_evolution_replays_its_first_generation(site):
    assert get_answer(site.prompts["evolution"]).startswith("Plant a salt marsh.")
    assert "Build a sea wall." in site.get_resumed_request("idea-mutator/0").heard


def test_a_tissue_keeps_its_queues_contexts_node_state_and_mutation(site):
    def format_glossary(language, first_index, *markers):
        lines = [f"{index}:{language}:result of {marker}" for index, marker in enumerate(markers, first_index)]
        return ["Glossary:", *" | ".join(lines).split()]

    expected = format_glossary("Welsh", 1, "first-word", "second-word", "third-word")
    assert get_answer(site.prompts["tissue"]).split() == expected
    prompt = site.ada.ask({"id": MANIFEST["organisms"]["tissue"]}, "<<a>> <<b>> <<c>>")
    assert get_answer(prompt).split() == format_glossary("French", 5, "a", "b", "c")


def test_an_unfinished_trial_is_scored(site):
    runs = site.ada.list(get_path("trials", "unfinished") + "runs/")
    assert [(run["state"], run["score"]) for run in runs] == [("done", 1), ("done", 1), ("done", 0)]


def answer_request(site, name, **answer):
    path = get_path("prompts", name)
    prompt = site.ada.read(path)
    assert (prompt["status"], prompt["stop_reason"]) == ("paused", name)
    [request] = site.ada.list(f"{path}requests/")
    site.ada.post(f"{path}requests/{request['id']}/", **answer).raise_for_status()
    assert get_answer(site.ada.finish(prompt)) == f"result of {name}"


def test_an_open_approval_and_a_standing_one_hold(site):
    answer_request(site, "approval", decision="once")
    [request] = site.model.get_requests("approval/2")
    assert request.last.startswith("shredded for Grace")
    get_answer(site.ada.ask({"id": MANIFEST["organisms"]["approval"]}, "<<send-again>>"))
    [request] = site.model.get_requests("send-again/1")
    assert request.last.startswith("sent to Grace")


def test_an_open_question_takes_its_answer(site):
    answer_request(site, "question", text="Ochre.")
    [request] = site.model.get_requests("question/1")
    assert request.last.startswith("Ochre.")
    assert not site.model.get_requests("question/0")


def test_a_paused_prompt_waits_for_its_user(site):
    path = get_path("prompts", "paused")
    prompt = site.ada.read(path)
    assert (prompt["status"], prompt["stop_reason"]) == ("paused", "user")
    site.ada.post(f"{path}resume/").raise_for_status()
    assert get_answer(site.ada.finish(prompt)) == "result of paused"
    assert not site.model.get_requests("paused/0")


def test_a_webhook_keeps_its_secret_and_idempotency_keys(site):
    webhook = MANIFEST["webhook"]

    def call_webhook(secret, idempotency_key):
        headers = {"Authorization": f"Bearer {secret}", "Idempotency-Key": idempotency_key}
        return site.ada.http.post(f"webhooks/{webhook['id']}/", content="Disk full again.", headers=headers)

    assert call_webhook("wrong", "second-call").status_code == 404
    assert_contains(expect(call_webhook(webhook["secret"], "first-call"), 202), webhook["firing"], "firing")
    firing = expect(call_webhook(webhook["secret"], "second-call"), 202)
    assert get_answer(site.ada.finish({"id": firing["prompt"]})) == "result of webhook"
    [request] = site.model.get_requests("webhook/0")
    assert "Disk full." in request.heard and "Disk full again." in request.last


def test_an_overdue_schedule_fires_once(site):
    assert get_answer(site.prompts["schedule"]) == "result of schedule"
    trigger = site.ada.read(f"triggers/{MANIFEST['schedule']}/")
    assert (trigger["cron"], trigger["time_zone"], trigger["enabled"]) == ("0 0 1 1 *", "Europe/Berlin", True)
    assert len(site.ada.list(f"triggers/{MANIFEST['schedule']}/firings/")) == 1
