"""What cells make of documents, on a served product."""

import signal
import sqlite3
from contextlib import closing

import pytest

from tests.documents.samples import SCAN, long_pdf, pdf
from tests.documents.uploading import send, settled
from tests.runtime.play import Play, echo, spawn
from tests.support.scripted import call, calls, reply

LOG = pdf("Calm seas.", "The keeper was Ingrid Halvorsen.")
SEARCH = calls(call("search_knowledge", query="Who was the keeper?"))


def begin(play):
    play.organism = play.user.create("organisms/", name="x", root="lead", settings=play.settings)
    return play.organism


def test_a_root_is_told_of_uploads_and_finds_passages(play):
    play.lead(SEARCH, echo, tools=["search_knowledge"])
    send(play.user, begin(play), "Log.pdf", LOG)
    send(play.user, play.organism, "scan.pdf", pdf(SCAN))
    answer = play.answer()

    briefing = play.requests["lead"][0].last
    assert "doc.log.pdf ('Log.pdf'" in briefing and "'scan.pdf' could not be read" in briefing
    assert "[doc.log.pdf, page 2, offset 21]\n[Page 2]\nThe keeper was Ingrid Halvorsen." in answer


def test_without_uploads_nothing_is_said_and_a_cell_finds_what_it_has_just_written(play):
    write = call("artifact_put", slug="notes", content="The keeper is asleep.")
    play.lead(calls(write, *SEARCH.calls), echo, tools=["search_knowledge"])
    assert "[notes, offset 0]\nThe keeper is asleep." in play.answer()
    assert "documents" not in play.requests["lead"][0].last


def test_every_answer_has_its_citations_checked(play):
    play.lead(
        calls(spawn("reader")), reply('She was [[doc.log.pdf: "ingrid  Halvorsen"]], of [[web.made-up: "Oslo"]].')
    )
    play.mind("reader", reply('It is [[doc.log.pdf: "The keeper was Olaf"]].'), tools=["search_knowledge"])
    send(play.user, begin(play), "log.pdf", LOG)
    prompt = play.ask()

    child, root = play.user.list(play.path + "citations/", prompt=prompt["id"])
    assert (child["cell"], [each["found"] for each in child["citations"]]) == (2, [False])
    assert [(each["found"], each["passage"], each["place"], each["source"]) for each in root["citations"]] == [
        (True, "Ingrid Halvorsen", "page 2", "log.pdf"),
        (False, "", "", ""),
    ]
    assert "doc.log.pdf" in play.requests["reader"][0].last
    assert prompt["usage"]["turns"] == 3


def test_a_partial_answer_has_its_citations_checked(play):
    cite = reply('[[doc.log.pdf: "Rough seas"]]')
    play.lead(lambda request: cite if request.tools == ["reply"] else SEARCH, tools=["search_knowledge"])
    send(play.user, begin(play), "log.pdf", LOG)
    assert play.ask(max_turns=2)["stop_reason"] == "turns"
    assert [event["data"]["citations"][0]["found"] for event in play.events("citations")] == [False]


def test_a_fork_has_the_documents_of_its_moment(play):
    play.lead(reply("Done."))
    send(play.user, begin(play), "log.pdf", LOG)
    first = play.ask()
    settled(play.user, play.organism, send(play.user, play.organism, "later.txt", b"A later keeper."))

    fork = "organisms/{id}/".format(**play.user.create(f"prompts/{first['id']}/fork/"))
    assert [(each["name"], each["status"]) for each in play.user.list(fork + "documents/")] == [("log.pdf", "ready")]
    assert [hit["slug"] for hit in play.user.list(fork + "search/", q="keeper")][:1] == ["doc.log.pdf"]


@pytest.fixture
def apart(new_product, redis, model):
    """Pages and REST alone, with Redis: nothing reads a file or runs a prompt until the test starts it."""
    product = new_product(REDIS_URL=redis.url.removesuffix("/0") + "/7")
    product.serve("--no-runner")
    user = product.user(admin=True)
    user.use(model)
    play = Play(user, model)
    play.lead(calls(call("artifact_get", slug="doc.log.pdf")), echo)
    return product, play, send(user, begin(play), "log.pdf", LOG)


def claim_all(product, until):
    """As a worker does that then dies."""
    [database] = product.home.glob("*.sqlite3")
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        connection.execute("UPDATE documents_document SET claimed_until = ?", [until])


def test_a_celery_worker_reads_files(apart):
    product, play, document = apart
    product.start("worker")
    assert settled(play.user, play.organism, document)["status"] == "ready"


def test_a_prompt_waits_for_the_files_before_it_and_without_a_worker_a_runner_reads_them(apart):
    product, play, _ = apart
    send(play.user, play.organism, "wrong.pdf", LOG)
    claim_all(product, "2999-01-01")
    product.start("runner")
    withdrawn, prompt = play.send(), play.send()
    play.act(f"prompts/{withdrawn['id']}/cancel/")
    play.until(withdrawn, "cancelled")
    play.user.delete(play.path + "documents/doc.wrong.pdf/")
    assert play.user.read(f"prompts/{prompt['id']}/", wait=1)["status"] == "queued"

    claim_all(product, "2000-01-01")
    assert "Ingrid Halvorsen" in play.user.finish(prompt)["answer"]


def test_a_reading_and_its_prompt_survive_a_crash(product, model):
    server, user = product.serve(), product.user(admin=True)
    user.use(model)
    play = Play(user, model)
    play.lead(echo, tools=["search_knowledge"])
    data = long_pdf(600)
    document, prompt = send(user, begin(play), "long.pdf", data), play.send()
    product.stop(server, signal.SIGKILL)

    product.serve()
    assert settled(user, play.organism, document)["status"] == "ready"
    assert "characters)" in user.finish(prompt)["answer"]
    assert "[Page 600]" in user.read(f"{play.path}artifacts/doc.long.pdf/")["content"]
    assert len(play.events("artifact_put")) == 1
