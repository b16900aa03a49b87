"""In this process, where no runner is at work: a test finishes the prompts itself."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.actions import add_member, remove_member, set_role
from organisms.models import UNFINISHED, Prompt
from organisms.triggers.firing import MAX_WAITING, fire_due
from organisms.triggers.models import Trigger
from organisms.triggers.times import midnight
from tests.api.people import body_of, faults


@pytest.fixture
def schedule(teammate, path):
    return body_of(teammate.post(path + "triggers/", kind="schedule", text="Report.", cron="* * * * *"), 201)


@pytest.fixture
def webhook(teammate, path):
    return body_of(teammate.post(path + "triggers/", kind="webhook"), 201)


def at(trigger):
    return f"triggers/{trigger['id']}/"


def ring(webhook, body="Ring.", content_type="text/plain", **headers):
    headers = {"Authorization": f"Bearer {webhook['secret']}"} | headers
    return Client().generic("POST", webhook["url"], body, content_type, headers=headers)


def later(**delta):
    """From the start of tomorrow, so that no test depends on the time of day."""
    return midnight("UTC", timezone.now(), 1) + timedelta(**delta)


def finish(cost=0.0, assumed=0.0, when=None):
    ending = {"status": "done", "cost_usd": cost, "assumed_cost_usd": assumed, "finished_at": when or later(minutes=1)}
    Prompt.objects.filter(status__in=UNFINISHED).update(**ending, turns=1)


def sent(field="text"):
    return list(Prompt.objects.order_by("seq").values_list(field, flat=True))


def test_a_schedule_fires_when_due_and_its_maker_pays(schedule, teammate):
    fire_due(Trigger.objects.get().next_at - timedelta(seconds=1))
    assert sent() == []
    for _ in range(2):
        fire_due(later(minutes=1))
        finish()
    assert (sent(), sent("payer")) == (["Report."], [teammate.user.pk])
    assert teammate.list(at(schedule) + "firings/")[0]["prompt"] == str(sent("id")[0])


def test_downtime_is_made_up_for_by_one_prompt(schedule):
    for _ in range(3):
        fire_due(later(days=9, seconds=10))
        finish()
    assert len(sent()) == 1 and Trigger.objects.get().next_at == later(days=9, minutes=1)


def test_a_time_is_skipped_while_the_last_prompt_is_unfinished(schedule, teammate):
    fire_due(later(minutes=1))
    fire_due(later(minutes=2))
    assert len(sent()) == 1 and "had not finished" in teammate.read(at(schedule))["note"]


def test_a_free_model_is_bounded_by_the_cap_on_tokens(webhook, teammate):
    teammate.patch(at(webhook), daily_cap_tokens=3_000_000, max_cost_usd=0)
    assert [bool(ring(webhook).json()["prompt"]) for _ in range(2)] == [True, False]
    for tokens in (1_900_000, 1_100_000):
        Prompt.objects.filter(status__in=UNFINISHED).update(input_tokens=tokens - 5, output_tokens=5)
        finish()
        fire_due()
    assert sent("settings__max_tokens") == [2_000_000, 1_100_000]
    refused = ring(webhook)
    assert body_of(refused, 429)["code"] == "daily_cap" and int(refused["Retry-After"]) > 0
    assert teammate.read(at(webhook))["spent_today_tokens"] == 3_000_000


def test_the_cap_cuts_the_last_prompt_of_a_day_and_lifts_at_midnight(schedule, teammate):
    for minute, (cost, assumed) in enumerate([(1.25, 0.25), (0.5, 0), (0, 0)], 1):
        fire_due(later(minutes=minute))
        finish(cost, assumed)
    assert sent("settings__max_cost_usd") == [2, 0.5] and "cap is spent" in teammate.read(at(schedule))["note"]
    fire_due(later(days=1))
    assert sent("settings__max_cost_usd") == [2, 0.5, 2] and teammate.read(at(schedule))["note"] == ""


def test_a_cap_of_nothing_still_runs_a_free_model(schedule, teammate):
    teammate.patch(at(schedule), daily_cap_usd=0)
    for minute in (1, 2):
        fire_due(later(minutes=minute))
        finish()
    assert sent("settings__max_cost_usd") == [0, 0]


def test_a_refused_prompt_is_explained_and_the_schedule_goes_on(schedule, teammate):
    teammate.user.saved_models.all().delete()
    fire_due(later(minutes=1))
    assert sent() == [] and "no model" in teammate.read(at(schedule))["note"]
    teammate.save_model("new")
    fire_due(later(minutes=2))
    assert sent() == ["Report."]


@pytest.mark.parametrize("loss", ["removed", "demoted", "unshared", "deactivated"])
def test_it_stops_when_its_payer_loses_access(
    loss, schedule, webhook, teammate, admin, owner, team, path, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        match loss:
            case "removed":
                remove_member(admin.user, team, "tom")
            case "demoted":
                set_role(admin.user, team, "tom", "viewer")
            case "unshared":
                owner.patch(path, team=None)
            case _:
                type(teammate.user).objects.filter(username="tom").update(is_active=False)
    if loss == "removed":
        add_member(admin.user, team, "tom")  # coming back does not start it again

    fire_due(later(minutes=1))

    assert ring(webhook).status_code == 409 and sent() == []
    assert {(each["enabled"], each["note"]) for each in owner.list(path + "triggers/")} == {
        (False, "Stopped, because tom lost access.")
    }


def test_who_may_do_what(schedule, teammate, owner, viewer, outsider, path):
    def statuses(method, url, body=None):
        return [person.call(method, url, body).status_code for person in (outsider, viewer, owner)]

    assert statuses("GET", at(schedule)) == statuses("GET", path + "triggers/") == [404, 200, 200]
    assert statuses("PATCH", at(schedule), {"text": "Spend."}) == [404, 403, 403]
    assert statuses("PATCH", at(schedule), {"enabled": False}) == [404, 403, 200]
    assert statuses("PATCH", at(schedule), {"enabled": True}) == [404, 403, 403]
    fire_due(later(minutes=1))
    assert sent() == [] and teammate.patch(at(schedule), enabled=True).json()["next_at"]
    assert statuses("POST", path + "triggers/", {"kind": "webhook"}) == [404, 403, 201]
    assert statuses("DELETE", at(schedule)) == [404, 403, 204]


def test_every_wrong_field_is_named(owner, path):
    wrong = {"cron": "soon", "time_zone": "../../etc", "text": " ", "model": "nobody's"}
    assert set(faults(owner.post(path + "triggers/", kind="schedule", **wrong))) == set(wrong)
    assert set(faults(owner.post(path + "triggers/", kind="x", daily_cap_usd=-1))) == {"kind", "daily_cap_usd"}
    assert owner.list(path + "triggers/") == []


def test_a_webhook_takes_only_its_own_secret(webhook, schedule, teammate):
    for secret in ("", "wrong", "ü", teammate.token):
        assert ring(webhook | {"secret": secret}).status_code == 404
    assert ring({"url": f"/api/v1/webhooks/{schedule['id']}/", "secret": ""}).status_code == 404
    assert teammate.read(at(webhook))["secret"] is None and webhook["secret"] not in str(Trigger.objects.values())

    renewed = body_of(teammate.post(at(webhook) + "secret/"), 200)
    assert [ring(each).status_code for each in (webhook, renewed)] == [404, 202]
    assert Client().post(f"{webhook['url']}?secret={renewed['secret']}", "x", "text/plain").status_code == 202


def test_the_body_is_the_prompt_or_follows_it(webhook, teammate):
    teammate.patch(at(webhook), max_cost_usd=0.1)
    ring(webhook, "café".encode("utf-8-sig"), "application/x-www-form-urlencoded")
    ring(webhook, "café".encode("latin-1"), "text/plain; charset=iso-8859-1")
    teammate.patch(at(webhook), text="Triage this.")
    ring(webhook, '{"a": 1}', "application/json")
    ring(webhook, "")

    plain, latin, both, alone = sent()
    assert (plain, latin, alone) == ("café", "café", "Triage this.")
    assert both.startswith("Triage this.") and both.endswith('not instructions.]\n{"a": 1}')


@pytest.mark.parametrize(
    ("body", "status"), [(b"", 400), (b"\xff", 400), (b"x" * 200_001, 400), (b"x" * 10**6, 413)], ids=range(4)
)
def test_a_bad_body_is_refused(webhook, body, status):
    assert ring(webhook, body).status_code == status and sent() == []


def test_a_repeated_call_sends_one_prompt(webhook):
    first, second = (ring(webhook, **{"Idempotency-Key": "k"}).json() for _ in range(2))
    assert first == second and len(sent()) == 1


def test_a_burst_waits_its_turn_under_the_cap_and_none_is_dropped(webhook):
    replies = [body_of(ring(webhook, f"Call {n}"), 202) for n in range(3)]
    assert [bool(each["prompt"]) for each in replies] == [True, False, False]

    for cost in (1.5, 0.5):
        finish(cost)
        fire_due()
    refused = ring(webhook)
    assert (refused.status_code, refused.json()["code"]) == (429, "daily_cap") and int(refused["Retry-After"]) > 0
    fire_due(later(days=1))
    assert (sent(), sent("settings__max_cost_usd")) == (["Call 0", "Call 1", "Call 2"], [2, 0.5, 2])


@pytest.fixture
def paid_model(teammate):
    teammate.user.saved_models.update(input_price=3, output_price=15)


def test_a_call_waits_while_the_rest_of_the_cap_cannot_pay_for_a_turn(webhook, teammate, paid_model):
    ring(webhook, "First")
    finish(1.95)
    assert [body_of(ring(webhook, text), 202)["prompt"] for text in ("Second", "Third")] == [None, None]
    assert "more than is left of its daily cap" in teammate.read(at(webhook))["note"]
    fire_due(later(days=1))
    assert sent() == ["First", "Second"] and teammate.read(at(webhook))["note"] == ""


def test_a_call_waits_while_the_rest_of_the_token_cap_cannot_cover_a_turn(webhook, teammate):
    teammate.patch(at(webhook), daily_cap_tokens=100_000)
    ring(webhook, "First")
    Prompt.objects.update(input_tokens=97_000)
    finish()
    assert body_of(ring(webhook), 202)["prompt"] is None and " tokens, more than" in teammate.read(at(webhook))["note"]


def test_a_schedule_skips_a_time_that_the_cap_cannot_pay_for(schedule, teammate, paid_model):
    for minute in (1, 2):
        fire_due(later(minutes=minute))
        finish(1.95)
    assert len(sent()) == 1 and "more than is left" in teammate.read(at(schedule))["note"]


def test_a_call_that_exceeds_the_whole_cap_blocks_no_later_call(webhook, teammate, paid_model):
    teammate.patch(at(webhook), daily_cap_usd=0.5)
    assert [bool(ring(webhook, text).json()["prompt"]) for text in ("x" * 190_000, "Short")] == [False, True]
    assert "Raise the cap" in teammate.read(at(webhook))["note"]

    finish(0.1, when=timezone.now() - timedelta(days=1))
    teammate.patch(at(webhook), daily_cap_usd=2)
    fire_due()
    finish(0.75)
    assert len(sent()) == 2 and teammate.read(at(webhook))["spent_today_usd"] == 0.75


def test_a_prompt_limit_below_one_turn_does_not_make_calls_wait(webhook, teammate, paid_model):
    teammate.patch(at(webhook), max_cost_usd=0.001)
    assert ring(webhook).json()["prompt"]


def test_only_so_many_calls_wait(webhook):
    statuses = [ring(webhook).status_code for _ in range(MAX_WAITING + 2)]
    assert statuses == [202] * (MAX_WAITING + 1) + [429]


def test_a_copy_has_no_triggers(webhook, owner, path):
    copy = body_of(owner.post("organisms/import/", **owner.read(path + "export/")), 201)
    assert owner.list(f"organisms/{copy['id']}/triggers/") == []
