"""An exception in one of a runner's long-lived tasks is logged, and the work goes on."""

import asyncio

import pytest

from organisms import bus
from tests.runtime.play import Play, echo, spawn
from tests.support.processes import wait_for
from tests.support.scripted import calls, reply

# An operator's tool file runs in the server's process, so it can make one method fail once.
FAULT_INJECTOR = """
import pkgutil

owner, calls = pkgutil.resolve_name({owner!r}), []
original = getattr(owner, {method!r})


def _fail_once(*arguments, **options):
    calls.append(1)
    if len(calls) == {call_number}:
        raise ZeroDivisionError("injected")
    return original(*arguments, **options)


setattr(owner, {method!r}, _fail_once)
"""


@pytest.mark.parametrize(
    ("owner", "method", "call_number"),
    [
        ("cells.store.herald:Herald", "tell", 2),
        ("cells.store.pending:Pending", "committed", 2),
        ("cells.store.journal:Journal", "_store", 2),
        ("cells.runner:Runner", "_tick", 1),
    ],
)
def test_a_prompt_finishes_after_an_exception(new_product, backing, model, owner, method, call_number):
    product = new_product(**backing())
    (product.home / "tools").mkdir()
    injector = FAULT_INJECTOR.format(owner=owner, method=method, call_number=call_number)
    (product.home / "tools" / "injector.py").write_text(injector)
    product.serve()
    play = Play(product.user(admin=True), model)
    play.user.use(model)
    play.lead(calls(spawn("worker")), echo)
    play.mind("worker", reply("RESULT"))

    assert "RESULT" in play.answer()
    wait_for(lambda: "ZeroDivisionError: injected" in product.log, "the logged exception")
    play.check_records()


@pytest.mark.parametrize("error", [ValueError, asyncio.CancelledError])
async def test_a_supervised_service_restarts_until_it_is_cancelled(monkeypatch, caplog, error):
    monkeypatch.setattr(bus, "RESTART_DELAY_SECONDS", 0)
    errors, is_running = [error, error], asyncio.Event()

    async def run_service():
        if errors:
            raise errors.pop()
        is_running.set()
        await asyncio.Future()

    task = bus.supervise(run_service)
    await is_running.wait()
    task.cancel()
    await asyncio.wait([task])

    assert task.cancelled()
    assert [record.exc_info[0] for record in caplog.records] == [error, error]
