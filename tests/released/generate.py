"""Makes the fixtures of one release, by running that release's `zygote` command. See README.md."""

import argparse
import gzip
import json
import shutil
import signal
import sqlite3
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import yaml

from tests.released.scenario import build_reply, get_request_key
from tests.released.sessions import open_session, submit_form
from tests.support.processes import wait_for
from tests.support.scripted import Reply, ScriptedModel
from tests.support.served import INSTALLED, PASSWORD, Client, Product, expect

INPUTS = Path(__file__).parent / "inputs"
API_KEYS = {"large": "fixture-key-large", "small": "fixture-key-small", "search": "fixture-key-search"}
DOCUMENTS = {
    "lease.md": "# Lease\n\n## Rent\n\nThe rent is due on the third day of each month.\n\n## Pets\n\nNo ferrets.\n",
    "suppliers.csv": "name,city\nMüller,Zürich\nOkafor,Lagos\n",
}
# The model never answers these requests, so they are in flight when the server is killed.
BLOCKED_KEYS = {
    *("grandchild/0", "judge/unjudged", "cut-off/1", "compacted/0", "code-pending/0", "think-pending/0"),
    *("script-pending-child/0", "second-word/0", "idea-mutator/0", "trial-pending/0"),
}
EXPORTED_ORGANISMS = ("mind", "script", "tissue", "documents", "compaction", "cut-off", "approval")

# Removes the host name, and moves each deadline into the past, so that no test depends on the current date.
NORMALIZE_SQL = """
UPDATE cells_runner SET host = 'fixture', expires_at = '2020-01-01 00:00:00';
UPDATE organisms_organism SET wake_at = '2020-01-01 00:00:00' WHERE wake_at IS NOT NULL;
UPDATE triggers_trigger SET next_at = '2019-12-31 23:00:00' WHERE kind = 'schedule';
VACUUM;
"""


class FixtureBuilder:
    def __init__(self, product, model):
        self.product, self.model = product, model
        self.clients, self.organisms, self.prompts, self.trials = {}, {}, {}, {}
        self.manifest = {"model_url": model.url, "api_keys": API_KEYS, "password": PASSWORD}
        self.is_pause_stored = False
        model.script = model.judge = self.respond

    def respond(self, request):
        key, planned = get_request_key(request), build_reply(request)
        if key == "paused/0":
            return replace(planned, until=lambda: self.is_pause_stored)
        return Reply(until=lambda: False) if key in BLOCKED_KEYS else planned

    def create_accounts(self):
        for username, *options in [("ada", "--admin"), ("bob",), ("eve",)]:
            user = json.loads(self.product.run("adduser", username, "--json", *options).stdout)
            self.clients[username] = Client(self.product.url, username, user["token"])
            with httpx.Client(base_url=self.product.url, trust_env=False, timeout=60) as session:
                path = urlsplit(user["password_link"]).path
                assert submit_form(session, path, password=PASSWORD, again=PASSWORD).status_code == 302
        ada = self.ada = self.clients["ada"]
        revoked = ada.create("tokens/", name="revoked")
        ada.delete(f"tokens/{revoked['id']}/").raise_for_status()
        self.team = ada.create("teams/", name="Surveyors")["id"]
        ada.create(f"teams/{self.team}/members/", username="bob", role="viewer")
        for name, context_window in [("large", 200_000), ("small", 8000)]:
            provider = {"kind": "openai_compatible", "base_url": self.model.url, "max_concurrency": 32}
            ada.create("providers/", name=name, api_key=API_KEYS[name], **provider)
            model = {"model_id": f"scripted-{name}", "context_window": context_window, "default": name == "large"}
            ada.create("models/", name=name, provider=name, input_price=1, output_price=2, **model)
        search = ada.create("connections/", name="search", kind="brave", url=self.model.url, api_key=API_KEYS["search"])
        self.manifest |= {"revoked_token": revoked["token"], "team": self.team, "connection": search["id"]}

    def create_phenotypes(self):
        for phenotype in yaml.safe_load_all((INPUTS / "phenotypes.yaml").read_text()):
            self.ada.create("phenotypes/", **phenotype)
        expect(self.ada.patch("phenotypes/lead/", system_prompt="Delegate the task, and check the result."), 200)
        self.ada.create(
            f"phenotypes/?team={self.team}", **next(yaml.safe_load_all((INPUTS / "phenotypes.yaml").read_text()))
        )
        self.ada.create("phenotypes/?site=true", name="greeter", description="Greets.", system_prompt="Greet.")
        for role in ("generator", "judge", "mutator"):
            reflex = {"kind": "reflex", "description": "A role in evolution.", "system_prompt": f"<<idea-{role}>>"}
            self.ada.create("phenotypes/", name=f"idea_{role}", **reflex)

    def create_organism(self, name, root="lead", **fields):
        self.organisms[name] = self.ada.create("organisms/", name=name, root=root, **fields)
        return f"organisms/{self.organisms[name]['id']}/"

    def send_prompt(self, name, text=None, organism=None, **options):
        self.prompts[name] = self.ada.send(self.organisms[organism or name], text or f"<<{name}>>", **options)
        return f"prompts/{self.prompts[name]['id']}/"

    def run_prompt(self, organism, text, **options):
        prompt = self.ada.ask(self.organisms[organism], text, **options)
        assert prompt["stop_reason"] == "answered", prompt

    def wait_for_request(self, key):
        wait_for(lambda: key in map(get_request_key, list(self.model.requests)), f"the request {key}")

    def create_finished_work(self):
        ada, path = self.ada, self.create_organism("documents", team=self.team, settings={"max_turns": 50})
        for name, content in DOCUMENTS.items():
            expect(ada.http.post(f"{path}documents/", files={"file": (name, content.encode())}), 201)
        wait_for(lambda: {each["status"] for each in ada.list(f"{path}documents/")} == {"ready"}, "the documents")
        for content in ("First version.", "Second version."):
            ada.put(f"{path}artifacts/memo/", content=content).raise_for_status()
        self.run_prompt("documents", "<<documents>>")

        webhook = ada.create(self.create_organism("webhook") + "triggers/", kind="webhook", text="<<webhook>>")
        headers = {"Authorization": f"Bearer {webhook['secret']}", "Idempotency-Key": "first-call"}
        firing = expect(ada.http.post(f"webhooks/{webhook['id']}/", content="Disk full.", headers=headers), 202)
        ada.finish({"id": firing["prompt"]})
        self.manifest["webhook"] = {"id": webhook["id"], "secret": webhook["secret"], "firing": firing}
        schedule = {"kind": "schedule", "cron": "@yearly", "time_zone": "Europe/Berlin", "text": "<<schedule>>"}
        self.manifest["schedule"] = ada.create(self.create_organism("schedule") + "triggers/", **schedule)["id"]

        path = self.start_trial("finished", "trial-right", "trial-wrong")
        wait_for(lambda: ada.read(path)["status"] == "done", "the trial")

    def start_trial(self, name, *markers):
        tasks = [{"text": f"<<{marker}>>", "expected": "4"} for marker in markers]
        options = {"variants": [{"root": "worker"}], "single": name == "finished", "concurrency": 1}
        self.trials[name] = self.ada.create("trials/", name=name, tasks=tasks, **options)
        return f"trials/{self.trials[name]['id']}/"

    def start_mind(self):
        path = self.create_organism("mind")
        self.run_prompt("mind", "<<hire>>")
        self.send_prompt("mind", max_cost_usd=1.5)
        self.send_prompt("follow-up", organism="mind")
        self.wait_for_request("grandchild/0")
        grandchild = next(cell for cell in self.ada.list(f"{path}cells/") if cell["generation"] == 2)
        expect(self.ada.post(f"{path}cells/{grandchild['id']}/message/", text="Use metric units."), 202)

    def start_tissue(self):
        path = self.create_organism("tissue", "pipeline")
        diff = {
            "remove_edges": [{"from": "collect", "to": "out"}],
            "add_nodes": [{"name": "title", "phenotype": "label", "params": {"prefix": "Glossary:"}}],
            "add_edges": [{"from": "collect", "to": "title"}, {"from": "title", "to": "out"}],
        }
        self.ada.create(f"{path}mutations/", diff=diff, reason="Add a title.")
        words = "<<first-word>> <<second-word>> <<third-word>> unroutable"
        self.send_prompt("tissue", words, params={"language": "Welsh"})

    def start_unfinished_work(self):
        self.start_mind()
        self.start_tissue()
        self.create_organism("script", "planner")
        self.run_prompt("script", "count")
        self.send_prompt("script", "plan", params={"unit": "feet"})
        for name in ("cut-off", "code"):
            self.create_organism(name)
            self.send_prompt(name)
        self.create_organism("compaction", "worker", model="small")
        self.send_prompt("compaction")
        self.create_organism("evolution", "evolution")
        rules = {"generations": 2, "population": 2, "crossover": 0, "finalists": 1, "criteria": {"impact": 1}}
        self.send_prompt("evolution", "Keep the streets dry.", params=rules)
        self.start_trial("unfinished", "trial-right", "trial-pending", "trial-wrong")

    def start_paused_work(self):
        ada = self.ada
        for name in ("approval", "question", "paused"):
            self.create_organism(name)
        path = self.send_prompt("approval")
        [request] = wait_for(lambda: ada.list(f"{path}requests/"), "the first approval")
        ada.post(f"{path}requests/{request['id']}/", decision="always").raise_for_status()
        self.wait_for_request("approval/1")
        self.send_prompt("question")
        path = self.send_prompt("paused")
        self.wait_for_request("paused/0")
        ada.post(f"{path}pause/").raise_for_status()
        for name in ("approval", "question", "paused"):
            assert ada.finish(self.prompts[name])["status"] == "paused"
        self.is_pause_stored = True

    def kill_server(self):
        for key in BLOCKED_KEYS:
            self.wait_for_request(key)
        wait_for(lambda: "in flight" in (self.product.folder / "ledger.txt").read_text(), "the blocked tool call")
        # These states have no model request that would prove them committed.
        for name, text in [("mind", "Use metric units."), ("mind", '"verdict"'), ("paused", "before-pause")]:
            path = f"organisms/{self.organisms[name]['id']}/events/"
            wait_for(lambda path=path, text=text: text in self.ada.get(path, limit=1000).text, f"{text} in {name}")
        self.product.stop(self.product.server, signal.SIGKILL)

    def list_recorded_paths(self):
        yield from ("me/", "tokens/", "providers/", "models/", "connections/", "teams/", f"teams/{self.team}/members/")
        yield from ("phenotypes/lead/versions/", f"phenotypes/lead/?team={self.team}", "phenotypes/greeter/")
        yield from ("phenotypes/worker/", "phenotypes/all_fields/", "fossils/", "trials/")
        for trial in self.trials.values():
            yield from (f"trials/{trial['id']}/", f"trials/{trial['id']}/runs/")
        for name, organism in self.organisms.items():
            if name == "schedule":  # it fires as soon as a server starts
                continue
            path = f"organisms/{organism['id']}/"
            yield path
            yield from (f"{path}{part}/" for part in ("prompts", "cells", "events", "artifacts", "approvals"))
            yield from (f"{path}cells/{cell['id']}/transcript/" for cell in self.ada.list(f"{path}cells/"))
            yield from (f"{path}artifacts/{artifact['slug']}/" for artifact in self.ada.list(f"{path}artifacts/"))
        documents = ("documents/", "search/?q=ferret", "citations/", "quarantine/", "artifacts/memo/?version=1")
        tissue = ("wiring/", "wiring/?scope=inner", "mutations/", "mutations/1/", "dead-letters/")
        for name, parts in [("documents", documents), ("tissue", tissue)]:
            yield from (f"organisms/{self.organisms[name]['id']}/{part}" for part in parts)
        yield from (f"prompts/{self.prompts[name]['id']}/requests/" for name in ("approval", "question"))
        yield f"prompts/{self.prompts['tissue']['id']}/trace/"
        yield f"triggers/{self.manifest['webhook']['id']}/firings/"

    def write_fixtures(self, output_directory):
        ada, product = self.ada, self.product
        product.serve("--no-runner")
        self.create_organism("queued")
        self.send_prompt("queued")  # its command is stored, and no runner has read it
        responses = {path: ada.read(path) for path in self.list_recorded_paths()}
        write_gzip(output_directory / "responses.json.gz", json.dumps(responses, indent=1).encode())
        for name in EXPORTED_ORGANISMS:
            export = ada.get(f"organisms/{self.organisms[name]['id']}/export/").raise_for_status()
            write_gzip(output_directory / "exports" / f"{name}.json.gz", export.content)
        with open_session(product.url, "ada", PASSWORD) as session:
            (output_directory / "phenotypes.yaml").write_bytes(
                session.get("/library/export/").raise_for_status().content
            )
        product.stop(product.server)

        with closing(sqlite3.connect(product.home / "zygote.sqlite3", autocommit=True)) as database:
            database.executescript(NORMALIZE_SQL)
        product.run("backup", output_directory / "backup.zip")
        for cache in list(product.home.rglob("__pycache__")):  # bytecode holds absolute paths
            shutil.rmtree(cache)
        shutil.make_archive(output_directory / "home", "zip", product.home)

        self.manifest["tokens"] = {name: client.token for name, client in self.clients.items()}
        for kind, rows in [("organisms", self.organisms), ("prompts", self.prompts), ("trials", self.trials)]:
            self.manifest[kind] = {name: row["id"] for name, row in rows.items()}
        self.manifest["answered_requests"] = sorted(get_request_key(each) for each in self.model.requests if each.usage)
        (output_directory / "manifest.json").write_text(json.dumps(self.manifest, indent=2) + "\n")


def write_gzip(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(content, mtime=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path, help="It must not exist yet.")
    output_directory = parser.parse_args().output_directory.resolve()
    if not INSTALLED:
        sys.exit("Set ZYGOTE_TEST_COMMAND to the release's zygote command.")
    output_directory.mkdir()
    with (
        tempfile.TemporaryDirectory() as directory,
        ScriptedModel() as model,
        Product(directory, PYTHONPATH="", BLOCKING_ENTRY="in flight") as product,
    ):
        shutil.copytree(INPUTS / "home", product.home, dirs_exist_ok=True)
        product.serve()
        builder = FixtureBuilder(product, model)
        builder.create_accounts()
        builder.create_phenotypes()
        builder.create_finished_work()
        builder.start_unfinished_work()
        builder.start_paused_work()
        builder.kill_server()
        builder.write_fixtures(output_directory)
        assert not model.faults, model.faults


if __name__ == "__main__":
    main()
