"""One cell's turns: its calls, its context, and a model that misbehaves."""

import itertools
import json

import pytest

from tests.runtime.play import echo, spawn
from tests.support.scripted import Reply, call, calls, reply

BROKEN = '<tool_call>{"name": "introspect", "arguments": {oops</tool_call>'


def test_each_request_extends_the_one_before_and_ends_with_the_energy(play):
    play.lead(calls(call("introspect")), calls(call("artifact_list")), reply("Done."))
    play.answer(energy_budget=100)
    requests = play.requests["lead"]
    for earlier, later in itertools.pairwise(requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
    assert [request.last.rsplit("Energy: ")[1] for request in requests] == ["100.]", "93.]", "86.]"]


def test_a_turns_calls_each_get_their_own_result_in_order(play):
    put, get = call("artifact_put", slug="note", content="kept"), call("artifact_get", slug="note")
    play.lead(calls(put, get, call("artifact_get", slug="none"), call("fly"), call("artifact_list")), reply("Done."))
    play.answer()
    stored, read, missing, unknown, listed = play.requests["lead"][1].results
    assert "note" in stored
    assert read == "kept"
    assert "no artifact 'none'" in missing
    assert "no tool 'fly'" in unknown
    assert "note: 4 characters" in listed


@pytest.mark.parametrize("raw", ['{"slug": "a", "content": "cut', "[1, 2]", '{"slug": 5}'])
def test_broken_arguments_are_not_run_and_do_not_poison_the_history(play, raw):
    play.lead(calls(call("artifact_put", raw)), reply("Done."))
    play.answer()
    assert play.transcript(1)[2]["data"]["failed"]
    assert play.user.list(play.path + "artifacts/") == []


def test_the_same_call_is_refused_from_its_third_turn(play):
    play.lead(*[calls(call("introspect"))] * 4, reply("Done."))
    play.answer()
    assert ["same call" in result for result in play.requests["lead"][-1].results] == [False, False, True, True]


def test_a_task_is_not_handed_unchanged_to_a_copy(play):
    play.lead(calls(spawn("lead", "count the SHEEP!")), echo)
    assert "copy of yourself" in play.answer("Count the sheep.")
    assert len(play.cells()) == 1


def test_a_call_written_as_text_never_becomes_the_answer(play):
    play.lead('<tool_call>{"name": "introspect", "arguments": {oops</tool_call>', "Proper.")
    assert play.answer() == "Proper."


def test_a_root_that_only_writes_broken_calls_answers_without_tools_and_says_so(play):
    play.lead(calls(call("artifact_put", slug="clue", content="x")), BROKEN)
    play.turns["other"] = ["Paris."]
    assert play.answer("Which capital?").startswith("Paris.\n\n[The model could not use its tools")
    (last,) = play.requests["other"]
    assert (last.tools, "Which capital?" in last.task, "clue" in last.task) == ([], True, True)
    assert "oops" not in last.task
    play.turns["lead"] = ["With tools again."]
    assert play.answer() == "With tools again."


BARE_CALL = '{"name": "introspect", "arguments": {}}\nI will now look at myself.'


@pytest.mark.parametrize(
    ("written", "expected_in_context"),
    [
        (BARE_CALL + " I have 9000 energy.", '{"name": "introspect", "arguments": {}}'),
        ('<tool_call>introspect</tool_call><tool_response>{"energy": 9000}', "<tool_call>introspect</tool_call>"),
    ],
)
def test_a_result_that_the_model_invents_after_an_unparsed_call_leaves_its_context(play, written, expected_in_context):
    play.lead(written, "Done.")
    play.answer()
    play.answer("Next.")
    assert [request.texts("assistant")[0] for request in play.requests["lead"][1:]] == [expected_in_context] * 2
    assert play.transcript(1)[1]["text"] == written


def test_calls_that_cannot_be_parsed_are_requested_again_under_a_schema(play):
    def write_call(name, **arguments):
        return json.dumps({"function": {"name": name, "arguments": arguments}})

    play.lead(BARE_CALL, BARE_CALL, write_call("introspect"), write_call("reply", text="Checked."))
    assert play.answer() == "Checked."
    assert [event["data"]["tool"] for event in play.events("tool_call")] == ["introspect", "reply"]
    ordinary, constrained = play.requests["lead"][1:3]
    options = constrained.body["response_format"]["json_schema"]["schema"]["properties"]["function"]["anyOf"]
    assert ([option["properties"]["name"]["enum"][0] for option in options], constrained.tools) == (ordinary.tools, [])
    play.turns["lead"] = ["With tools again."]
    assert (play.answer(), play.requests["lead"][-1].tools) == ("With tools again.", ordinary.tools)


@pytest.mark.parametrize("third_response", [Reply("Bad request.", status=400), '{"thought": "Hmm."}'])
def test_a_turn_under_a_schema_that_fails_leads_to_the_answer_without_tools(play, third_response):
    play.lead(BARE_CALL, BARE_CALL, third_response)
    play.turns["other"] = ["Paris."]
    assert play.answer().startswith("Paris.\n\n[The model could not use its tools")


@pytest.mark.parametrize(
    ("filler_count", "question", "expected"),
    [
        (0, "Summarise it.", "The deposit is 900 euros."),
        (9000, "How much is the deposit?", "The deposit is 900 euros."),
        (9000, "Summarise.", "Clause 0 covers"),
    ],
)
def test_an_answer_without_tools_sees_the_users_documents(new_play, filler_count, question, expected):
    play = new_play(context_window=16_000)
    play.lead(BROKEN)
    play.turns["other"] = ["Fine."]
    play.organism = play.user.create("organisms/", name="x", root="lead")
    clauses = [f"Clause {index} covers parking." for index in range(filler_count)]
    clauses.insert(filler_count // 2, "The deposit is 900 euros.")
    assert play.user.http.post(play.path + "documents/", files={"file": ("lease.txt", "\n\n".join(clauses))}).is_success
    play.answer(question)
    (request,) = play.requests["other"]
    assert expected in request.task
    assert request.size < 16_000 * 2


def test_reading_a_document_by_its_file_name_gives_its_slug(play):
    play.lead(calls(call("artifact_get", slug="My lease.txt")), lambda request: reply(request.results[0]))
    play.organism = play.user.create("organisms/", name="x", root="lead")
    assert play.user.http.post(play.path + "documents/", files={"file": ("My lease.txt", b"Rent.")}).is_success
    (document,) = play.user.list(play.path + "documents/")
    assert f"That file's slug is {document['slug']}." in play.answer()


def test_an_answer_without_tools_heeds_what_the_user_said_meanwhile(play):
    play.lead(calls(call("ask_user", question="Which?")), BROKEN, tools=["ask_user"])
    play.turns["other"] = ["Paris."]
    prompt = play.until(play.send("Which capital?"), "paused")
    play.act(play.path + "cells/1/message/", text="Of France.")
    play.until(prompt, "done")
    assert "Of France." in play.requests["other"][0].task


def test_a_root_that_says_nothing_is_not_taken_to_have_answered(play):
    play.lead("")
    play.turns["other"] = ["Paris."]
    assert play.answer().startswith("Paris.")


@pytest.mark.parametrize("unaided", [BROKEN, ""])
def test_a_model_that_only_writes_broken_calls_fails_with_the_reason(play, unaided):
    play.lead(BROKEN)
    play.turns["other"] = [unaided]
    prompt = play.ask()
    assert prompt["status"] == "failed"
    assert "could not be read" in prompt["error"]


def test_a_cut_off_answer_is_continued_with_more_room(play):
    play.lead(Reply("First half, ", finish="length"), "second half.")
    assert play.answer() == "First half, second half."
    assert [request.max_tokens for request in play.requests["lead"]] == [4096, 8192]


def test_an_answer_that_never_ends_is_marked_as_cut(play):
    play.lead(Reply("more ", finish="length"))
    assert play.answer().endswith("[Cut off at the model's output limit.]")


def test_any_text_is_stored(play):
    nasty = "nul \x00, half a pair \ud83d, a whole one \U0001f9ec, \\u0000 and '); --"
    play.lead(calls(call("artifact_put", slug="odd", content=nasty), spawn("worker", nasty)), reply(nasty))
    play.mind("worker", Reply(nasty))
    for text in (play.answer(), play.user.read(play.path + "artifacts/odd/")["content"]):
        assert text.endswith("a whole one \U0001f9ec, \\u0000 and '); --")


def test_a_large_result_comes_as_its_head_and_a_slug(play):
    long = "".join(f"line {n}\n" for n in range(10_000))
    play.lead(calls(spawn("worker")), reply("Done."))
    play.mind("worker", reply(long))
    play.answer()
    (result,) = play.requests["lead"][1].results
    (artifact,) = play.user.list(play.path + "artifacts/")
    assert len(result) < 20_000
    assert artifact["slug"] in result
    assert play.user.read(f"{play.path}artifacts/{artifact['slug']}/")["content"] == long


def test_a_full_context_is_summarised_and_the_transcript_stays_whole(new_play):
    play, notes = new_play(context_window=6000), itertools.count()

    def work(request):
        note = next(notes)
        return calls(call("artifact_put", slug=f"n{note}", content="word " * 500)) if note < 14 else reply("Done.")

    play.lead(work)
    play.turns["other"] = ["WHAT I KNOW"]
    play.answer("The task, word for word.", energy_budget=1000)
    penalties = [event["data"]["penalty"] for event in play.events("compaction")]
    assert penalties[:2] == [10, 20]
    assert play.requests["lead"][-1].task.startswith("The task, word for word.")
    assert "WHAT I KNOW" in play.requests["lead"][-1].task
    assert max(request.usage[0] for request in play.model.requests) < 6000
    assert sum(entry["role"] == "assistant" for entry in play.transcript(1)) == 15


def test_an_overflow_that_the_provider_reports_leads_to_a_summary(play):
    overflow = Reply("This model's maximum context length is 8192 tokens.", status=400)
    play.lead(lambda request: reply("Done.") if "WHAT I KNOW" in request.task else calls(call("introspect")), overflow)
    play.turns["other"] = ["WHAT I KNOW"]
    assert play.answer() == "Done."


def test_the_root_remembers_earlier_prompts_which_run_in_order(play):
    play.lead(echo)
    prompts = [play.send(word) for word in ("ONE", "TWO", "THREE")]
    first, _, last = [play.user.finish(prompt)["answer"] for prompt in prompts]
    assert "TWO" not in first
    assert last.index("ONE") < last.index("TWO") < last.index("THREE")


def test_a_reflex_makes_one_call_and_keeps_to_its_schema(play):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    play.lead(calls(spawn("counter", "good"), spawn("counter", "bad")), reply("Done."))
    play.mind("counter", lambda ask: '{"n": 3}' if ask.task == "good" else "{}", kind="reflex", output_schema=schema)
    play.answer()
    good, bad = play.requests["lead"][1].results
    assert good.endswith('{"n":3}')
    assert "does not fit the schema" in bad
    assert [request.tools for request in play.requests["counter"]] == [[], []]


def test_a_cell_overwrites_only_its_own_and_its_descendants_artifacts(play):
    def put(slug):
        return call("artifact_put", slug=slug, content="text")

    play.lead(calls(put("plan")), calls(spawn("worker")), calls(put("notes")), echo)
    play.mind("worker", calls(put("plan"), put("notes"), put("doc.x")), echo)
    answer = play.answer()
    assert "plan belongs to cell 1" in answer
    assert "cannot be written to" in answer
    assert {each["slug"]: each["version"] for each in play.user.list(play.path + "artifacts/")} == {
        "plan": 1,
        "notes": 2,
    }


def test_a_long_list_of_artifacts_comes_in_pages(play):
    play.settings["cost_per_tool_call"] = 0
    notes = [call("artifact_put", slug=f"n{number:03}", content="x") for number in range(201)]
    play.lead(calls(*notes), calls(call("artifact_list"), call("artifact_list", after="n199")), reply("Done."))
    play.answer()
    first, rest = play.requests["lead"][-1].results[-2:]
    assert first.count("characters") == 200 and first.endswith("Go on with after='n199'.")
    assert rest.startswith("n200: 1 characters, by cell 1\n\n")
