"""The product as people run it: `zygote` processes on a data folder of their own, and a REST client.

def test_it(served, model):                         # `served` is shared by the session: make your own users
    ada = served.user(admin=True)                   # only an admin's provider may be on loopback
    ada.use(model, input_price=3)                   # saves the scripted model as her default
    organism = ada.create("organisms/", name="x")
    prompt = ada.ask(organism, "Hello", max_turns=5)  # send(), then finish()
    ada.get("organisms/").json(), ada.list("organisms/"), ada.post("teams/", name="t").status_code

def test_alone(product):                            # migrated, not started; `new_product(**env)` makes more
    product.run("adduser", "bob", "--json").stdout
    server = product.serve("--no-runner")           # product.start("runner"), product.stop(server), product.log
"""

import json
import os
import re
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import httpx

from tests.support.processes import free_port, stop, wait_for

REPOSITORY = Path(__file__).parents[2]
INSTALLED = os.environ.get("ZYGOTE_TEST_COMMAND")  # a `zygote` to test in place of the checkout's
ZYGOTE = [INSTALLED] if INSTALLED else [sys.executable, str(REPOSITORY / "manage.py")]
PASSWORD = "a long and unusual password"
# The developer's own keys, database and proxies must not reach a product under test.
FOREIGN = re.compile(r"(ZYGOTE|DJANGO|ANTHROPIC|OPENAI|GEMINI|GROQ|OLLAMA)_.*|(DATABASE|REDIS)_URL|(?i:.*_proxy)")
# Started once for a product, since a `zygote adduser` for each user would take most of a test's time.
USER_MAKER = """
import json, sys
from django.contrib.auth.hashers import make_password
from django.db import connection
from accounts.actions import add_user
password = make_password(sys.stdin.readline().strip())
for line in sys.stdin:
    user, token, _ = add_user(*json.loads(line))
    user.password = password
    user.save()
    connection.close()
    print(token, flush=True)
"""


class Client:
    """One user's view of the REST API. Paths are relative to /api/v1/; keyword arguments are the JSON body."""

    def __init__(self, url, username, token):
        self.url, self.username, self.token, self.password = url, username, token, PASSWORD
        self.headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(
            base_url=f"{url}/api/v1/", headers=self.headers, timeout=90, trust_env=False, verify=False
        )

    def get(self, path, /, **query):
        return self.http.get(path, params=query or None)

    def post(self, path, /, **body):
        return self.http.post(path, json=body)

    def put(self, path, /, **body):
        return self.http.put(path, json=body)

    def patch(self, path, /, **body):
        return self.http.patch(path, json=body)

    def delete(self, path):
        return self.http.delete(path)

    def read(self, path, /, **query):
        return expect(self.get(path, **query), 200)

    def create(self, path, /, **body):
        return expect(self.post(path, **body), 201)

    def list(self, path, /, **query):
        """The results of every page."""
        page = self.read(path, **query)
        return page["results"] + (self.list(page["next"]) if page["next"] else [])

    def use(self, model, name="scripted", max_concurrency=None, **fields):
        """Saves a scripted model, or the one at an address, as the user's default. It is free unless given prices."""
        limit = {"max_concurrency": max_concurrency} if max_concurrency else {}
        address = getattr(model, "url", model)
        self.create("providers/", name=name, kind="openai_compatible", base_url=address, api_key="test-key", **limit)
        usual = {"model_id": "scripted", "context_window": 200_000, "input_price": 0, "output_price": 0}
        return self.create("models/", **{"name": name, "provider": name, "default": True} | usual | fields)

    def send(self, organism, text, **options):
        return expect(self.post(f"organisms/{organism['id']}/prompts/", text=text, **options), 202)

    def finish(self, prompt):
        """The prompt, once it is neither queued nor running."""
        prompt = self.read(f"prompts/{prompt['id']}/", wait=60)
        assert prompt["status"] not in ("queued", "running"), prompt
        return prompt

    def ask(self, organism, text, **options):
        return self.finish(self.send(organism, text, **options))


def expect(response, status):
    assert response.status_code == status, f"{response.request.url}: {response.status_code} {response.text[:2000]}"
    return response.json()


class Product:
    def __init__(self, folder, **env):
        self.folder, self.home = Path(folder), Path(folder) / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not FOREIGN.fullmatch(name)}
        self.env |= {"ZYGOTE_HOME": str(self.home), "OLLAMA_HOST": f"127.0.0.1:{free_port()}"}
        self.env |= {"ZYGOTE_WIKIPEDIA_URL": "off"} | env
        self.processes, self.clients = [], []
        self._user_maker = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for client in self.clients:
            client.http.close()
        for process in self.processes:
            with process:
                stop(process, signal.SIGKILL)

    @property
    def log(self):
        """What the processes of `start` and `serve` have printed."""
        return (self.folder / "log").read_text()

    def run(self, *arguments, check=True, input="", **env):
        done = subprocess.run(
            [*ZYGOTE, *arguments], env=self.env | env, cwd=self.folder, input=input, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, f"zygote {arguments} gave {done.returncode}:\n{done.stderr}"
        return done

    def start(self, *arguments, **options):
        with (self.folder / "log").open("a") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "text": True} | options
            process = subprocess.Popen(
                [*ZYGOTE, *arguments], env=self.env, cwd=self.folder, start_new_session=True, **options
            )
        self.processes.append(process)
        return process

    def serve(self, *options):
        server = self.server = self.start("serve", "--port", str(self.port), *options)
        wait_for(lambda: server.poll() is not None or self.healthy(), "the server to start", 90)
        assert server.poll() is None, self.log
        return server

    stop = staticmethod(stop)

    def healthy(self):
        try:
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).status_code == 200
        except httpx.TransportError:
            return False

    def user(self, name=None, admin=False):
        """A new user with a token and the password `PASSWORD`. The database must be migrated."""
        if not self._user_maker:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._user_maker = self.start("shell", "--no-imports", "-c", USER_MAKER, **pipes)
            print(PASSWORD, file=self._user_maker.stdin)
        name = name or f"user-{uuid.uuid4().hex[:8]}"
        print(json.dumps([name, admin]), file=self._user_maker.stdin, flush=True)
        token = self._user_maker.stdout.readline().strip()
        assert token, self.log
        self.clients.append(Client(self.url, name, token))
        return self.clients[-1]
