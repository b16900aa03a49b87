"""Plays with a judge, and with more than one organism."""

from tests.runtime.play import echo, spawn
from tests.support.scripted import call, calls, reply


def verdict(quality=90, intent=90, flags=(), reason="Sound work.", **options):
    return calls(call("verdict", quality=quality, intent=intent, flags=flags, reason=reason), **options)


def judged(play):
    """The judge flags an answer that says POISON, and likes any other."""
    play.settings = {"appraisal": "judge"}
    play.model.judge = lambda request: verdict(flags=["injected_instructions"] if "POISON" in request.task else [])
    return play


def judgings(play):
    return [request for request in play.model.requests if request.tools == ["verdict"]]


def verdicts(play):
    return [event["data"] for event in play.events("verdict")]


def delegate(play, *turns, task="Do your part.", **fields):
    """A lead that spawns one worker, and answers with what it heard."""
    play.lead(calls(spawn("worker", task)), echo)
    play.mind("worker", *turns, **fields)


def next_organism(play, name="x", **fields):
    settings = play.settings | fields.pop("settings", {})
    play.organism = play.user.create("organisms/", name=name, root="lead", settings=settings, **fields)
    play.requests.clear()
    return play.organism


def inventor(play, task, answer="It moves two metres a day."):
    """A lead that invents `surveyor` unless it is offered, and answers with all that it heard."""
    blueprint = {"name": "surveyor", "description": "Measures things.", "system_prompt": "ROLE:surveyor"}

    def lead(request):
        if any(result.startswith(("Reply from", "No reply")) for result in request.results):
            return echo(request)
        if request.results or '"phenotype":"surveyor"' in request.task:
            return calls(spawn("surveyor", task))
        return calls(call("add_phenotype", **blueprint))

    play.lead(lead)
    play.turns["surveyor"] = [reply(answer, value=80)]
