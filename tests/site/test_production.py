"""The parts of deploy/compose.yaml as processes: nginx, a server, a runner and a worker, on PostgreSQL and Redis."""

import asyncio
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import aiohttp
import httpx
import pytest
import yaml

from tests.site.conftest import delegating
from tests.support.processes import free_port, program, wait_for
from tests.support.scripted import Reply
from tests.support.served import REPOSITORY, Client
from tests.support.services import Postgres, Redis, Service
from zygote_site.addresses import POOL_SIZE

DEPLOY = REPOSITORY / "deploy"


class Nginx(Service):
    """deploy/nginx.conf, with only its addresses and its folder changed."""

    def __init__(self, upstream_port):
        self.program = program("nginx", package="nginx", folders=["/usr/sbin"])
        self.upstream_port, self.plain_port = upstream_port, free_port()

    def prepare(self):
        self.folder.chmod(0o755)
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout privkey.pem -out fullchain.pem"
        subprocess.run(
            [program("openssl", package="openssl"), *request.split()], cwd=self.folder, check=True, capture_output=True
        )
        site = (DEPLOY / "nginx.conf").read_text()
        for example, here in {
            "web:7891": f"127.0.0.1:{self.upstream_port}",
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/zygote/tls": str(self.folder),
        }.items():
            assert example in site
            site = site.replace(example, here)
        folders = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(f"daemon off; pid pid; events {{}} http {{ {folders}\n{site} }}")

    def command(self):
        return [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]


@pytest.fixture(scope="module")
def site(migrated_product):
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    with Postgres() as postgres, Redis() as redis:
        database = postgres.new_database()
        env = {"DATABASE_URL": database, "REDIS_URL": redis.url, "ZYGOTE_SECRET_KEY": "0123456789abcdef" * 4}
        with migrated_product(**env) as product, Nginx(product.port) as nginx:
            url = product.env["ZYGOTE_URL"] = f"https://localhost:{nginx.port}"
            product.start(*services["runner"]["command"])
            worker = product.start(*services["worker"]["command"])
            product.serve(*services["web"]["command"][1:], "--host", "127.0.0.1")
            wait_for(lambda: product.log.count("is at work") == 2, "the runner and the worker", 90)

            def user():
                made = product.user(admin=True)
                product.clients.append(Client(url, made.username, made.token))
                return product.clients[-1]

            yield SimpleNamespace(**locals())


@pytest.fixture
def ada(site, model):
    ada = site.user()
    ada.use(model)
    model.script = delegating()
    return ada


def test_django_finds_nothing_unsafe(site):
    assert "no issues" in site.product.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_a_person_signs_in_over_https_and_sees_the_runner(site, ada):
    assert httpx.get(f"http://127.0.0.1:{site.nginx.plain_port}/x").headers["Location"].startswith("https://")
    with httpx.Client(base_url=site.url, verify=False, follow_redirects=True, timeout=60, trust_env=False) as browser:
        form = browser.get("/")
        fields = {"login": ada.username, "password": ada.password, "csrfmiddlewaretoken": form.cookies["csrftoken"]}
        home = browser.post(form.url, data=fields, headers={"Origin": site.url})
        assert home.url.path == "/"
        assert "max-age" in home.headers["Strict-Transport-Security"]
        assert all(cookie.secure for cookie in browser.cookies.jar)
        assert browser.get("/static/admin/css/base.css").headers["Content-Encoding"] == "gzip"
        operations = browser.get("/admin/cells/runner/").text
    assert operations.count("<td>at work</td>") == 1
    assert re.search(r"Jobs waiting</th><td>\d+<", operations)


def test_a_socket_follows_a_prompt_that_another_process_runs(site, ada):
    organism = ada.create("organisms/", name="Watched")

    async def watch():
        events = []
        async with (
            aiohttp.ClientSession(headers=ada.headers) as session,
            session.ws_connect(f"{site.url}/ws/organisms/{organism['id']}/?after=0", ssl=False) as socket,
        ):
            await asyncio.to_thread(ada.send, organism, "How many planets?")
            while "prompt_finished" not in [event["type"] for event in events]:
                events += (await socket.receive_json(timeout=60)).get("events", [])
        return events

    with ThreadPoolExecutor() as apart:
        events = apart.submit(asyncio.run, watch()).result()
    assert events == ada.list(f"organisms/{organism['id']}/events/")[: len(events)]
    assert any("Eight." in event["data"].get("answer", "") for event in events)


def test_mcp_answers_a_prompt(site, ada):
    organism = ada.create("organisms/", name="Driven")
    headers = {"Accept": "application/json, text/event-stream"}

    def send(method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
        response = ada.http.post(f"{site.url}/mcp", json=message, headers=headers).raise_for_status()
        headers.update({name: value for name, value in response.headers.items() if name == "mcp-session-id"})
        return response.text

    send("initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test", "version": "1"})
    send("notifications/initialized")
    assert "Eight." in send("tools/call", 2, name="prompt", arguments={"organism_id": organism["id"], "text": "How?"})


def test_a_body_too_large_gets_zygotes_own_reason(site, ada):
    refused = ada.http.post("organisms/", content=b" " * 33 * 2**20)
    assert (refused.status_code, refused.json()["code"]) == (413, "too_large")


def test_waiting_callers_hold_no_connection(site, ada, model):
    everyone_waits = []
    model.script = lambda request: Reply("Done.", until=lambda: everyone_waits)
    prompt = ada.send(ada.create("organisms/", name="Slow"), "Hello")
    with ThreadPoolExecutor(90) as callers:
        waiters = [callers.submit(ada.finish, prompt) for _ in range(60)]
        assert {each.status_code for each in callers.map(ada.get, ["organisms/"] * 200)} == {200}
        [[connections]] = site.postgres.query("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'zygote'")
        everyone_waits.append(True)
        assert {waiter.result()["answer"] for waiter in waiters} == {"Done."}
    assert connections <= 2 * POOL_SIZE


def test_the_worker_prepares_exports_and_doctor_misses_it_when_it_is_gone(site, ada):
    organism = ada.create("organisms/", name="Kept")
    ada.ask(organism, "How many planets?")
    # Doctor gives a worker one second to answer.
    wait_for(lambda: re.search(r"ok +bus +1 worker", site.product.run("doctor", check=False).stdout), "the worker", 90)
    assert site.product.stop(site.worker) == 0

    export = ada.post(f"organisms/{organism['id']}/exports/").json()
    mortal = ada.create("organisms/", name="Mortal", ttl_seconds=1)
    doctor = site.product.run("doctor", check=False)
    assert doctor.returncode == 1
    assert "Start `zygote worker --beat`" in doctor.stdout
    assert ada.read(f"exports/{export['id']}/")["status"] == "preparing"

    site.worker = site.product.start("worker", "--beat")
    file = wait_for(lambda: ada.read(f"exports/{export['id']}/")["file"], "the export", 90)
    assert ada.read(file) == ada.read(f"organisms/{organism['id']}/export/")
    wait_for(lambda: mortal["id"] not in [each["id"] for each in ada.list("organisms/")], "the timed expiry", 90)


def test_an_outage_gets_503_with_one_line_in_the_log_and_ends_by_itself(site, ada):
    organism = ada.create("organisms/", name="Patient")
    prompt = ada.ask(organism, "How many planets?")
    site.postgres.stop()
    try:
        for path in ["/api/v1/organisms/", f"/api/v1/prompts/{prompt['id']}/?wait=1", "/mcp", "/healthz"] * 3:
            refused = ada.http.get(site.url + path)
            assert (refused.status_code, "database" in refused.text) == (503, True), path
        assert httpx.get(site.url, cookies={"sessionid": "a" * 32}, verify=False, timeout=60).status_code == 503
        assert "Start PostgreSQL" in site.product.run("doctor", check=False).stdout
    finally:
        site.postgres.start()
    wait_for(lambda: ada.get("organisms/").is_success, "the server to reconnect")
    assert ada.ask(organism, "And now?")["status"] == "done"
    assert "Requests get 503" in site.product.log
    assert "Traceback" not in site.product.log
