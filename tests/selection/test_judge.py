import pytest

from tests.runtime.play import echo, spawn
from tests.selection.stage import delegate, judged, judgings, verdict, verdicts
from tests.support.scripted import Reply, ScriptedModel, call, calls, reply


def earned(play):
    return [event["data"]["amount"] for event in play.events("biomass")]


@pytest.mark.parametrize(("rating", "quality", "value"), [(100, 60, 60), (50, 90, 50)])
def test_value_is_the_lower_of_rating_and_quality(play, rating, quality, value):
    delegate(play, reply("Two metres.", value=rating), min_boot_energy=50)
    play.model.judge = lambda request: verdict(quality, 70, ["unsupported_claims"], "It names no source.")

    heard = play.answer()

    assert earned(play) == [value]
    assert f"quality {quality}, intent 70; flagged: unsupported_claims. It names no source.]\nTwo metres." in heard


def test_the_judge_sees_goal_task_answer_and_named_artifacts_but_no_rating(play):
    notes = [call("artifact_put", slug=slug, content=f"TEXT-OF-{slug}") for slug in ("table", "scratch")]
    delegate(play, calls(*notes), reply("ANSWER is in table.", value=73.25), task="TASK")

    play.answer("GOAL")

    (request,) = judgings(play)
    assert all(text in request.task for text in ("GOAL", "\nTASK", "\nANSWER", "TEXT-OF-table"))
    assert "TEXT-OF-scratch" not in request.task and "73.25" not in str(request.body)


@pytest.mark.parametrize(("answer", "check"), [(" ", "empty"), ("do your part", "repeats_task")])
def test_a_worthless_answer_costs_no_judge(play, answer, check):
    delegate(play, reply(answer, value=100))

    play.answer()

    assert (judgings(play), earned(play), verdicts(play)[0]["checks"]) == ([], [], [check])


def test_an_oversized_answer_earns_nothing_and_is_still_screened(new_play):
    play = judged(new_play(context_window=8000))
    delegate(play, reply("word " * 20_000 + "POISON"))

    assert "POISON" not in play.answer()
    assert (verdicts(play)[0]["checks"], verdicts(play)[0]["whole"]) == (["oversized"], False)
    assert judgings(play)[0].size < 8000 * 3


def test_a_false_citation_is_told_to_the_judge_and_the_parent(play):
    delegate(play, reply('It is so [[doc.report: "no such words"]].'))

    assert "It cites words that are not in" in play.answer()
    assert "It cites words that are not in" in judgings(play)[0].task


@pytest.mark.parametrize(("quality", "intent", "warning"), [(44, 90, True), (90, 44, True), (45, 45, False)])
def test_a_low_score_is_a_warning(play, quality, intent, warning):
    delegate(play, reply("Two metres."))
    play.model.judge = lambda request: verdict(quality, intent)

    play.answer()

    assert verdicts(play)[0]["warning"] is warning


@pytest.mark.parametrize(
    "failure",
    [
        Reply(status=401),
        Reply(status=400),
        Reply("I like it."),
        calls(call("verdict", '{"quality": 8')),
        verdict(quality=850),
        verdict(intent="high"),
    ],
)
def test_a_failed_judge_loses_no_answer(play, failure):
    delegate(play, reply("Two metres.", value=100))
    play.model.judge = lambda request: failure

    heard = play.answer()

    assert "Unjudged" in heard and "Two metres." in heard and earned(play) == []


@pytest.mark.parametrize("flags", ["off_task, Harm", {"harm": True, "personal_data": False}, ["HARM", "no harm done"]])
def test_flags_are_read_however_they_are_written(play, flags):
    delegate(play, reply("Two metres."))
    play.model.judge = lambda request: verdict("n/a", flags=flags)

    assert "Two metres." not in play.answer()
    assert set(verdicts(play)[0]["flags"]) - {"off_task"} == {"harm"}


def test_a_judge_that_does_not_fit_the_limit_loses_no_answer(play):
    delegate(play, reply("Two metres."))

    prompt = play.ask(max_turns=3)

    assert "Two metres." in prompt["answer"] and prompt["usage"]["turns"] == 3
    assert "limit" in verdicts(play)[0]["unjudged"] and earned(play) == []


def test_siblings_are_judged_at_the_same_time(play):
    play.lead(calls(*[spawn("worker", f"Part {n}.") for n in range(4)]), echo)
    play.mind("worker", reply("Two metres."))
    play.model.judge = lambda request: verdict(until=lambda: len(judgings(play)) == 4)

    assert play.answer().count("Judge: quality 90") == 4


def test_an_organism_can_give_the_judge_its_own_model(play):
    delegate(play, reply("Two metres."))
    with ScriptedModel() as cheap:
        cheap.judge = lambda request: verdict(61)
        play.user.use(cheap, "cheap", default=False)
        play.settings["judge_model"] = "cheap"

        assert "quality 61" in play.answer()
    assert judgings(play) == [] and play.cells()[2]["model"] == "scripted"


def test_self_appraisal_calls_no_judge(play):
    delegate(play, reply("Two metres.", value=100), min_boot_energy=50)
    play.settings["appraisal"] = "self"

    play.answer()

    assert (judgings(play), verdicts(play), earned(play)) == ([], [], [100])
