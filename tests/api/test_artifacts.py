import pytest

from organisms.artifacts import MAX_CHARACTERS
from tests.api.people import body_of, commands, faults


def test_each_write_is_a_version(owner, teammate, viewer, path):
    plan = path + "artifacts/plan/"
    assert body_of(owner.put(plan, content="one\ntwo"), 201)["version"] == 1
    second = body_of(teammate.put(plan, slug="plan", content="one\n2\x00", version=1), 200)

    assert viewer.read(plan) == second
    assert viewer.read(plan + "?version=1")["content"] == "one\ntwo"
    assert [(each["version"], each["size"]) for each in viewer.list(plan + "versions/?limit=1")] == [(1, 7), (2, 6)]
    assert [(each["slug"], each["version"]) for each in viewer.list(path + "artifacts/")] == [("plan", 2)]
    assert viewer.read(plan + "diff/")["diff"].split("\n")[-3:] == [" one", "-two", "+2\ufffd"]
    assert viewer.read(plan + "diff/?new=1")["diff"].split("\n")[-2:] == ["+one", "+two"]
    assert [event["data"]["size"] for event in viewer.list(path + "events/?type=artifact_put")] == [7, 6]


def test_a_stale_write_loses_nothing(owner, teammate, path):
    plan = path + "artifacts/plan/"
    owner.put(plan, content="first", version=0)
    read = teammate.read(plan)
    assert owner.put(plan, **read | {"content": "second"}).status_code == 200
    assert body_of(teammate.put(plan, **read | {"content": "late"}), 409)["code"] == "stale_version"
    assert teammate.put(plan, content="late", version=0).status_code == 409
    assert owner.read(plan)["content"] == "second"


@pytest.mark.parametrize("slug", ["doc.report", "web.page", "result.1", "-x", "a%00b", "caf%C3%A9", "x" * 129])
def test_a_bad_slug_is_neither_written_nor_found(owner, path, slug):
    place = f"{path}artifacts/{slug}/"
    assert list(faults(owner.put(place, content="x"))) == ["slug"]
    assert {owner.get(place + part).status_code for part in ("", "versions/", "diff/")} == {404}


def test_limits_of_size(owner, path):
    big = path + "artifacts/big/"
    assert list(faults(owner.put(big, content="x" * (MAX_CHARACTERS + 1)))) == ["content"]
    assert owner.put(big, content="é\n" * (MAX_CHARACTERS // 2)).status_code == 201
    assert body_of(owner.get(big + "diff/"), 409)["code"] == "too_large"
    assert owner.get(big + "?version=2").status_code == 404


def test_a_runner_hears_of_a_write_only_during_a_prompt(owner, organism, path):
    owner.put(path + "artifacts/before/", content="x")
    owner.send(organism)
    owner.put(path + "artifacts/during/", content="x")
    assert commands(organism, "artifact") == [{"slug": "during"}]
