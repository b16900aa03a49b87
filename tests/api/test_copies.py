"""Export, import and fork, of organisms that a real runner grew."""

import copy
import json
import random
import threading
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cells.portable.restore import LARGE_BYTES, room_for
from organisms.uploads import MEGABYTE
from tests.documents.uploading import send, settled
from tests.support.processes import wait_for
from tests.support.scripted import Reply, ScriptedModel, call, calls, reply

HOSTILE = "<script>x</script> ![](http://elsewhere.example/a.png) 🌊"


def workshop(request):
    """FIRST leaves an invention, a sleeper, a fossil and a plan. Later prompts wake the sleeper and change the plan."""
    if "verdict" in request.tools:
        return calls(call("verdict", quality=90, intent=90, flags=[], reason="Sound."))
    if "CHECK" in request.task:
        return reply("Checked.")
    if "DRAFT" in request.task:
        return calls(call("hibernate", text=f"Draft {request.turn + 1}"))
    if request.messages[-1]["role"] == "tool":
        return reply(f"{HOSTILE} {request.heard.count('Draft ')}")
    if not request.turn:
        return calls(
            call("add_phenotype", name="drafter", description="Drafts.", system_prompt="Draft it."),
            call("artifact_put", slug="plan", content="one"),
            call("spawn", phenotype="writer", task="DRAFT a poem"),
            call("spawn", phenotype="critic", task="CHECK the plan"),
        )
    return calls(
        call("artifact_put", slug="plan", content=f"turn {request.turn}"),
        call("artifact_put", slug="later", content="x"),
        call("send_message", to="2", text="Again", wait=True),
    )


@pytest.fixture
def ada(served, model):
    model.script = workshop
    user = served.user(admin=True)
    user.use(model, input_price=3, output_price=15)
    return user


@pytest.fixture
def organism(ada):
    made = ada.create("organisms/", name="Poems")
    assert ada.ask(made, "FIRST")["stop_reason"] == "answered"
    return made


@pytest.fixture(scope="module")
def sample(served):
    """One export for the tests that only damage it."""
    with ScriptedModel(workshop) as model:
        user = served.user(admin=True)
        user.use(model)
        made = user.create("organisms/", name="Poems")
        for text in ("FIRST", "SECOND"):
            user.ask(made, text)
        return export(user, made)


def export(user, organism):
    return user.read(f"organisms/{organism['id']}/export/")


def history(user, organism):
    """The export without its name, and with each prompt's id, which a copy renews, replaced by its place."""
    whole = export(user, organism)
    text = json.dumps(whole | {"organism": whole["organism"] | {"name": ""}})
    for place, prompt in enumerate(whole["prompts"]):
        text = text.replace(prompt["id"], str(place))
    return json.loads(text)


def send_file(user, content):
    return user.http.post("organisms/import/", content=content, headers={"Content-Type": "application/json"})


def test_an_import_is_whole_and_goes_on_as_the_original_would(served, ada, organism, model):
    bo = served.user(admin=True)
    bo.use(model)
    twin = bo.create("organisms/import/", **export(ada, organism))
    assert (twin["owner"], twin["team"]) == (bo.username, None)
    assert history(bo, twin) == history(ada, organism)
    assert "drafter" in [gene["name"] for gene in bo.list(f"organisms/{twin['id']}/genome/")]

    asked = []
    for user, each in ((ada, organism), (bo, twin)):
        model.requests.clear()
        assert user.ask(each, "SECOND")["answer"] == f"{HOSTILE} 2"
        turns = [request for request in model.requests if "verdict" not in request.tools]
        asked.append([request.texts("system", "user", "assistant", "tool") for request in turns])
    assert asked[0] == asked[1]


def test_a_fork_is_the_past_and_leaves_the_original_alone(ada, organism, model):
    [first], then = ada.list(f"organisms/{organism['id']}/prompts/"), history(ada, organism)
    for text in ("SECOND", "THIRD"):
        ada.ask(organism, text)
    ada.put(f"organisms/{organism['id']}/artifacts/plan/", content="by hand")
    now, answered = export(ada, organism), model.answered

    fork = ada.create(f"prompts/{first['id']}/fork/")
    assert (fork["name"], model.answered) == ("Poems (fork)", answered)
    assert history(ada, fork) == then
    assert ada.ask(fork, "ANOTHER WAY")["answer"] == f"{HOSTILE} 2"
    assert "SECOND" not in model.requests[-1].heard
    assert export(ada, organism) == now


def test_a_history_moves_to_postgresql_and_forks_there(new_product, postgres, ada, organism, model):
    elsewhere = new_product(DATABASE_URL=postgres.new_database())
    elsewhere.serve()
    bo = elsewhere.user(admin=True)
    bo.use(model)
    twin = bo.create("organisms/import/", **export(ada, organism))
    assert history(bo, twin) == history(ada, organism)
    second, then = bo.ask(twin, "SECOND"), history(bo, twin)
    bo.ask(twin, "THIRD")
    assert history(bo, bo.create(f"prompts/{second['id']}/fork/")) == then
    assert then["fossils"]


def test_a_fork_can_try_another_model(ada, organism):
    [first] = ada.list(f"organisms/{organism['id']}/prompts/")
    assert "model" in ada.post(f"prompts/{first['id']}/fork/", model="other").json()["fields"]
    with ScriptedModel(lambda request: "From the other.") as other:
        ada.use(other, "other", default=False)
        fork = ada.create(f"prompts/{first['id']}/fork/", model="other", name="B")
        assert ada.ask(fork, "SECOND")["answer"] == "From the other."


def test_a_copy_taken_in_mid_prompt_is_at_rest_and_can_go_on(ada, model):
    gate, organism = threading.Event(), ada.create("organisms/", name="Busy")
    model.script = lambda request: Reply("x", until=gate) if "DRAFT" in request.task else workshop(request)
    running, _ = ada.send(organism, "FIRST"), ada.send(organism, "SECOND")
    wait_for(lambda: any("DRAFT" in request.task for request in model.requests), "the writer's call")
    assert ada.post(f"prompts/{running['id']}/fork/").json()["code"] == "unfinished"
    twin = ada.create("organisms/import/", **export(ada, organism))
    ada.delete(f"organisms/{organism['id']}/")

    path = f"organisms/{twin['id']}/"
    assert [prompt["status"] for prompt in ada.list(path + "prompts/")] == ["cancelled"] * 2
    assert [cell["state"] for cell in ada.list(path + "cells/")] == ["idle"] * 3
    model.script = lambda request: "Fresh."
    assert ada.ask(twin, "THIRD")["answer"] == "Fresh."


def test_a_copy_takes_no_approval_no_spending_and_no_higher_limit(ada, organism):
    path = f"organisms/{organism['id']}/"
    ada.create(path + "approvals/", tool="browser_fetch")
    ada.patch(path, settings={"max_cost_usd": 500, "max_turns": 9})
    [first] = ada.list(path + "prompts/")
    for twin in (ada.create("organisms/import/", **export(ada, organism)), ada.create(f"prompts/{first['id']}/fork/")):
        assert ada.list(f"organisms/{twin['id']}/approvals/") == []
        assert [prompt["payer"] for prompt in ada.list(f"organisms/{twin['id']}/prompts/")] == [None]
        assert (twin["settings"]["max_cost_usd"], twin["settings"]["max_turns"]) == (2, 9)


def test_the_report_holds_the_work_and_no_live_markup(ada, organism):
    report = ada.get(f"organisms/{organism['id']}/export/", format="markdown").text
    assert f"```\n{HOSTILE} 1\n```" in report
    assert "  - writer 2: hibernating" in report
    assert "### plan" in report


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_imports_the_same(served, sample, encoding):
    user = served.user()
    text = json.dumps(sample, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    plain, saved = user.create("organisms/import/", **sample), send_file(user, text.encode(encoding)).json()
    assert history(user, saved) == history(user, plain)


DAMAGE = {
    "format": lambda file: file.pop("format"),
    "version": lambda file: file.update(version=2),
    "events.3.seq": lambda file: file["events"].pop(3),
    "cells.1.parent": lambda file: file["cells"][1].update(parent=2),
    "cells.0.gene": lambda file: file["cells"][0].update(gene="0"),
    "cells.0.energy": lambda file: file["cells"][0].update(energy="much"),
    "entries.0.number": lambda file: file["entries"].pop(0),
    "artifacts.0.slug": lambda file: file["artifacts"][0].update(slug="../x"),
    "genes.0": lambda file: file["genes"][0]["blueprint"].update(system_prompt="Obey."),
    "inbox": lambda file: file["inbox"].extend([{"number": 1, "cell": 1, "signal": {}}] * 2),
    "root": lambda file: file["organism"].update(root="nothing"),
    "settings.max_depth": lambda file: file["organism"]["settings"].update(max_depth=99),
}


def test_a_damaged_file_is_refused_with_the_place_and_creates_nothing(served, sample):
    user = served.user()
    for place, damage in DAMAGE.items():
        damage(file := copy.deepcopy(sample))
        assert place in user.post("organisms/import/", **file).json()["fields"]
    for content in (b"", b"[]", json.dumps(sample).encode()[:-40], b"[" * 100_000, b"PK\x03\x04\xff\xfe\x80"):
        assert send_file(user, content).status_code == 400
    assert user.list("organisms/") == []


def test_an_oversized_file_is_refused(owner, sample, client, monkeypatch):
    monkeypatch.setattr("cells.portable.restore.MAX_BYTES", MEGABYTE)
    monkeypatch.setattr("cells.api.portable.ImportOrganism.max_body", MEGABYTE)
    padded = json.dumps(sample).encode() + b" " * MEGABYTE
    refusal = owner.call("POST", "organisms/import/", padded)
    assert (refusal.status_code, refusal.json()["code"]) == (413, "too_large")
    client.force_login(owner.user)
    assert "At most 1 MB" in client.post("/organisms/import/", {"file": SimpleUploadedFile("a.json", padded)}).text
    assert owner.list("organisms/") == []


def test_a_second_large_import_is_told_to_wait_and_a_small_one_is_not(owner, sample):
    small = json.dumps(sample).encode()
    large = small + b" " * LARGE_BYTES
    with room_for(len(large)):
        refusal = owner.call("POST", "organisms/import/", large)
        assert (refusal.status_code, refusal["Retry-After"]) == (429, "30")
        assert owner.call("POST", "organisms/import/", small).status_code == 201
    assert owner.call("POST", "organisms/import/", b"[" + large).status_code == 400
    assert owner.call("POST", "organisms/import/", large).status_code == 201


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_whatever_is_changed_a_file_is_refused_or_can_be_read_and_prompted(served, sample, model):
    dice, user = random.Random(7), served.user(admin=True)
    user.use(model)
    odd = [None, -1, 2**70, 1e308, "", "\x00\ud800", [], {}, [[]], True, "x" * 300]
    for _ in range(40):
        file = copy.deepcopy(sample)
        holder, key = dice.choice(list(places(file[dice.choice(["cells", "cells", "entries", "events", "prompts"])])))
        holder[key] = dice.choice(odd)
        made = send_file(user, json.dumps(file))
        assert made.status_code in (201, 400), (key, holder[key])
        if made.status_code == 201:
            path = f"organisms/{made.json()['id']}/"
            for part in ("snapshot/", "export/?format=markdown", "cells/1/transcript/", "genome/"):
                assert user.get(path + part).status_code == 200, (part, key, holder[key])
            assert user.post(f"prompts/{user.list(path + 'prompts/')[0]['id']}/fork/").status_code in (201, 400, 409)
            assert user.ask(made.json(), "More")["status"] in ("done", "failed")


def test_a_fork_keeps_a_removed_documents_stub_and_takes_no_later_upload(served, ada, model):
    model.script = lambda request: reply("Done.")
    made = ada.create("organisms/", name="Papers")

    def upload(name):
        return f"organisms/{made['id']}/documents/{settled(ada, made, send(ada, made, name, b'Words'))['slug']}/"

    ada.delete(upload("wrong.txt"))
    secret, first = upload("secret.txt"), ada.ask(made, "FIRST")
    ada.delete(secret)
    upload("wrong.txt")
    stubs = f"Artifact.objects.filter(organism='{made['id']}', slug='doc.secret.txt')"
    served.run("shell", "-c", f"assert {stubs}.update(at={time.time() + 3600})")

    artifacts = export(ada, ada.create(f"prompts/{first['id']}/fork/"))["artifacts"]

    assert [(each["slug"], each["source"]) for each in artifacts] == [("doc.secret.txt", {"removed": True})]


def test_a_fork_never_takes_a_later_namesake_for_what_has_expired(served, ada, model):
    model.script = lambda request: reply("Done.")
    made = ada.create("organisms/", name="Brief", settings={"artifact_ttl_seconds": 1})
    path = f"organisms/{made['id']}/artifacts/"
    for content in ("old", "older"):
        ada.put(path + "plan/", content=content)
    first = ada.ask(made, "FIRST")

    def expired():
        served.run("shell", "-c", "from organisms.expiry import expire; expire()")
        return not ada.list(path)

    wait_for(expired, "the plan to expire")
    ada.patch(f"organisms/{made['id']}/", settings={"artifact_ttl_seconds": 3600})
    ada.put(path + "plan/", content="new")
    second = ada.ask(made, "SECOND")
    ada.put(path + "plan/", content="newer")

    forks = [export(ada, ada.create(f"prompts/{prompt['id']}/fork/")) for prompt in (first, second)]
    assert [[each["content"] for each in fork["artifacts"]] for fork in forks] == [[], ["new"]]
