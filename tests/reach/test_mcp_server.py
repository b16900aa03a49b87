"""/mcp, driven by the official client in both eras of the protocol."""

import asyncio
import threading
from contextlib import asynccontextmanager, suppress

import httpx
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls

ERAS = pytest.mark.parametrize("era", ["auto", "legacy"])


@asynccontextmanager
async def connect(user, era="auto"):
    async with (
        httpx2.AsyncClient(headers=user.headers, timeout=60, trust_env=False) as http,
        mcp.Client(streamable_http_client(f"{user.url}/mcp", http_client=http), mode=era) as client,
    ):
        yield client


async def use(client, tool, /, progress=None, **arguments):
    """Its structured result, or the text of its error."""
    result = await client.call_tool(tool, arguments, progress_callback=progress)
    return result.content[0].text if result.is_error else result.structured_content


async def until(condition):
    return await asyncio.to_thread(wait_for, condition)


@ERAS
async def test_a_prompt_reports_progress_and_gives_its_answer(cast, model, era):
    heard, told = threading.Event(), []
    model.script = lambda request: (
        Reply("ANSWER", until=heard) if request.turn else calls(call("artifact_get", slug="brief"))
    )

    async def progress(step, total, message):
        told.append(step)
        if "artifact_get" in message:
            heard.set()

    async with connect(cast.user, era) as client:
        this = await use(client, "create_organism", name="Über", ttl_seconds=600, model="scripted")
        assert cast.user.read(f"organisms/{this['organism_id']}/")["model"] == "scripted"
        assert await use(client, "artifact_put", **this, slug="brief", content="null") == {
            "slug": "brief",
            "version": 1,
            "size": 4,
        }
        assert (await use(client, "artifact_get", **this, slug="brief"))["content"] == "null"
        task = await use(client, "prompt", progress, **this, text='["Go."]', energy_budget=50)
        assert (task["status"], task["answer"]) == ("done", "ANSWER") and told == sorted(set(told))
        assert cast.user.read(f"prompts/{task['task_id']}/")["limits"]["energy_budget"] == 50
        assert (await use(client, "list_organisms"))["organisms"] == [this | {"name": "Über", "root": "stem"}]
        assert "energy_budget" in await use(client, "prompt", **this, text="Go.", energy_budget=-1)


@ERAS
async def test_cancelling_the_call_cancels_that_prompt_alone(cast, model, era):
    model.script = lambda request: Reply("Never.", until=lambda: False)
    async with connect(cast.user, era) as client, connect(cast.user, era) as other:
        mine, theirs = [await use(each, "create_organism", name="x") for each in (client, other)]
        waits = [
            asyncio.create_task(use(each, "prompt", **of, text="Go.")) for each, of in ((client, mine), (other, theirs))
        ]
        await until(lambda: model.in_flight == 2)
        waits[0].cancel()
        await until(lambda: cast.user.list(f"organisms/{mine['organism_id']}/prompts/")[0]["status"] == "cancelled")
        (running,) = cast.user.list(f"organisms/{theirs['organism_id']}/prompts/")
        assert running["status"] == "running"
        await use(client, "cancel_task", task_id=running["id"])
        assert (await waits[1])["status"] == "cancelled"


async def test_a_question_is_answered_here_and_an_approval_is_not(cast):
    cast.holding("ask_user", "send_mail")
    cast.planned = [call("ask_user", question="Which?"), call("send_mail", to="ada", on="2030-01-02")]
    async with connect(cast.user) as client:
        task = await use(client, "prompt", organism_id=cast.organism["id"], text="Go.")
        approval, question = sorted(task["requests"], key=lambda request: request["kind"])
        assert (task["status"], question["text"]) == ("paused", "Which?") and cast.organism["id"] in task["url"]
        this = {"task_id": task["task_id"]}
        assert "approval" in await use(client, "answer_question", **this, request_id=approval["id"], text="Yes.")
        cast.act(f"prompts/{task['task_id']}/requests/{approval['id']}/", decision="once")
        await use(client, "answer_question", **this, request_id=question["id"], text="Teal.")
        await until(lambda: len(cast.events("request_closed")) == 2)  # until then it is paused, and a poll returns
        assert (await use(client, "poll_result", **this, wait_seconds=60))["status"] == "done"
    assert "Teal." in cast.requests["lead"][-1].results


async def test_a_running_cell_is_found_steered_and_resumed(cast, model):
    steered = threading.Event()
    model.script = lambda request: "Rome." if request.turn else Reply("Paris.", until=steered)
    async with connect(cast.user) as client:
        this = await use(client, "create_organism", name="x")
        task = {"task_id": (await use(client, "prompt_async", **this, text="Go."))["task_id"]}
        await until(lambda: model.in_flight)
        assert "started" in (await use(client, "poll_result", **task))["progress"]
        (root,) = (await use(client, "list_cells", **this))["cells"]
        await use(client, "message_cell", **this, cell=root["id"], text="Italy, please.")
        assert "(not_found)" in await use(client, "message_cell", **this, cell=9, text="Hello?")
        cast.act(f"prompts/{task['task_id']}/pause/")
        await until(lambda: cast.user.read(f"prompts/{task['task_id']}/")["status"] == "paused")
        steered.set()
        await use(client, "resume_task", **task)
        done = await use(client, "poll_result", **task, wait_seconds=60)
    assert (done["answer"], done["progress"]) == ("Rome.", None)
    assert "Italy, please." in str(model.requests[-1].messages)


async def test_a_prompt_takes_limits_params_and_documents_and_can_be_forked(cast, model):
    model.script = lambda request: "In March."
    async with connect(cast.user) as client:
        this = await use(client, "create_organism", name="x")
        document = await use(client, "add_document", **this, name="Lease.md", content="It ends in März.")
        terms = {"max_turns": 7, "max_tokens": 90_000}
        task = await use(client, "prompt", **this, text="When?", params={"tone": "CURT"}, **terms)
        assert terms.items() <= cast.user.read(f"prompts/{task['task_id']}/")["limits"].items()
        assert all(word in str(model.requests[-1].messages) for word in ("doc.lease.md", "CURT"))
        fork = await use(client, "fork_task", task_id=task["task_id"])
        assert fork != this and "März" in (await use(client, "artifact_get", **fork, **document))["content"]


async def test_access_is_as_over_rest(cast, reaching):
    viewer, outsider, team = reaching.user(), reaching.user(), cast.user.create("teams/", name="t")["id"]
    cast.user.create(f"teams/{team}/members/", username=viewer.username, role="viewer")
    cast.holding().make(call("artifact_put", slug="plan", content="PLAN"))
    cast.user.patch(cast.path, team=team)
    this, task = {"organism_id": cast.organism["id"]}, {"task_id": cast.prompt["id"]}
    reads = {"artifact_get": this | {"slug": "plan"}, "list_artifacts": this, "poll_result": task}
    writes = {name: this | {"text": "Go."} for name in ("prompt", "prompt_async")}
    writes |= {"artifact_put": this | {"slug": "plan", "content": ""}, "decompose_organism": this, "cancel_task": task}

    async with connect(viewer) as client:
        assert all([isinstance(await use(client, name, **given), dict) for name, given in reads.items()])
        assert all(["(forbidden)" in await use(client, name, **given) for name, given in writes.items()])
    async with connect(outsider) as client:
        assert (await use(client, "list_organisms"))["organisms"] == []
        for name, given in (reads | writes).items():
            missing = await use(client, name, **dict.fromkeys(given, "nothing"))
            assert await use(client, name, **given) == missing and "(not_found)" in missing


def test_the_gate_checks_token_host_and_origin(reaching):
    user, hello = reaching.user(), {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

    def status(**headers):
        headers |= {"Accept": "application/json, text/event-stream"}
        return httpx.post(f"{reaching.url}/mcp", json=hello, headers=headers, timeout=60, trust_env=False).status_code

    assert [status(), status(Authorization="Bearer wrong"), status(**user.headers)] == [401, 401, 200]
    assert status(**user.headers, Host="other.example") == 400
    assert [status(**user.headers, Origin=origin) for origin in ("https://other.example", reaching.url)] == [403, 200]
    user.delete(f"tokens/{user.list('tokens/')[0]['id']}/")
    assert status(**user.headers) == 401


async def test_a_prompt_outlives_a_server_that_stops(product, model):
    restarted = threading.Event()
    model.script = lambda request: Reply("ANSWER", until=restarted)
    server, user = product.serve(), product.user(admin=True)
    user.use(model)
    organism = user.create("organisms/", name="x")

    async def wait():
        with suppress(Exception):
            async with connect(user) as client:
                await use(client, "prompt", organism_id=organism["id"], text="Go.")

    waiting = asyncio.create_task(wait())
    await until(lambda: model.in_flight)
    await asyncio.to_thread(product.stop, server)
    await waiting
    restarted.set()
    product.serve()
    assert user.finish(*user.list(f"organisms/{organism['id']}/prompts/"))["answer"] == "ANSWER"


@ERAS
async def test_an_unknown_tool_is_a_protocol_error(cast, era):
    async with connect(cast.user, era) as client:
        with pytest.raises(mcp.MCPError, match="Unknown tool: make_coffee") as error:
            await client.call_tool("make_coffee", {})
        assert error.value.code == -32602
        assert (await client.call_tool("create_organism", {})).is_error
