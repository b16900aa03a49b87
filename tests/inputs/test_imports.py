"""Exports that are too large to upload, or that ask for too much."""

import json


def test_a_file_neither_lifts_the_token_limit_nor_opens_other_organisms(served):
    user = served.user()
    made = user.create("organisms/", name="Greedy", settings={"max_tokens": 10**9, "fossils": "all", "max_turns": 9})
    settings = user.create("organisms/import/", **user.read(f"organisms/{made['id']}/export/"))["settings"]
    assert (settings["max_tokens"], settings["fossils"], settings["max_turns"]) == (2_000_000, "blueprints", 9)


def test_the_refusal_of_a_large_file_names_the_command_that_imports_it(served, tmp_path):
    user = served.user()
    path = f"organisms/{user.create('organisms/', name='Archive')['id']}/"
    user.put(path + "artifacts/notes/", content="Kept.")
    with (file := tmp_path / "export.json").open("wb") as large:
        large.write(json.dumps(user.read(path + "export/")).encode())
        large.writelines(b" " * 2**20 for _ in range(256))

    with file.open("rb") as body:
        refused = user.http.post("organisms/import/", content=body, headers={"Content-Type": "application/json"})
    assert refused.status_code == 413 and "zygote load" in refused.json()["detail"]

    copy = served.run("load", str(file), "--user", user.username).stdout.strip()
    file.unlink()
    assert user.read(f"organisms/{copy}/artifacts/notes/")["content"] == "Kept."


def test_a_file_of_many_tiny_values_is_refused_before_it_is_parsed(served):
    body = b"[" + b"{}," * 3_500_000
    refused = served.user().http.post("organisms/import/", content=body, headers={"Content-Type": "application/json"})
    assert refused.status_code == 413 and "too many values" in refused.json()["detail"]
