"""`ask`: one prompt, run in this process."""

import asyncio
import contextvars
import queue
import sys
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from monitor.terminal.words import Json, harmless, one_line
from zygote_site.startup import prepare

if TYPE_CHECKING:
    from monitor.terminal.screen import Screen
    from zygote_site.errand import Errand

type OnEvent = Callable[[Json], object] | None
type OnRequest = Callable[[Json], Json] | None

UNATTENDED = {"decision": "refuse", "text": "Nobody is there to answer. Go on as best you can."}

# Django refuses to query from a thread with a running loop, and a notebook's has one.
_database_thread = ThreadPoolExecutor(1, "ask")
_prepare_once = cache(prepare)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C cancelled the prompt. `prompt` is what became of it."""

    def __init__(self, prompt: Json) -> None:
        self.prompt = prompt


def ask(
    text: str,
    *,
    model: str = "",
    energy: float | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    max_turns: int | None = None,
    root: str | None = None,
    params: Mapping[str, Any] | None = None,
    files: Iterable[str | PathLike[str]] = (),
    approve: Iterable[str] = (),
    organism: str | None = None,
    on_event: OnEvent = None,
    on_request: OnRequest = None,
    show: bool = False,
) -> Json:
    """Runs a prompt as the first admin, and returns the REST API's prompt object once it has ended or paused.

        from zygote_site import ask

        result = ask("Compare three sorting algorithms.", max_cost=0.50)
        print(result["status"], result["answer"], result["usage"]["cost_usd"])
        ask("Now add heapsort.", organism=result["organism"])

    It needs no server, and can be called from any thread, even one with a running event loop.

    Args:
        model: A saved model's name, or `kind:id` such as `ollama:qwen3`. With none saved, the environment's is used.
        energy: What the root is granted.
        max_cost: The most to spend, in USD.
        max_tokens: The most tokens that all cells may read and write.
        max_turns: The most model calls that they may make.
        root: The phenotype of a new organism's root.
        params: The root's parameters.
        files: Documents to add to the organism first.
        approve: Tools whose calls need no approval in this organism from now on.
        organism: The id of an organism to continue.
        on_event: Called with each event, in the caller's thread. If it raises, the prompt is cancelled.
        on_request: Called likewise with each question or approval. It returns `{"text": ...}` for a question, and
            `{"decision": "once" | "always" | "refuse"}` for an approval. Without it, they are refused.
        show: Draws the live tree on stderr, and puts requests to the person at the terminal, if there is one.

    Raises:
        accounts.errors.Refusal: For bad input, or when there is no model. Nothing was started.
        KeyboardInterrupt: After Ctrl-C has cancelled the prompt.
    """
    paths = [Path(each) for each in ([files] if isinstance(files, str | PathLike) else files)]
    tools = [approve] if isinstance(approve, str) else list(approve)
    limits = {"energy_budget": energy, "max_cost_usd": max_cost, "max_tokens": max_tokens, "max_turns": max_turns}
    wish = (text, model, limits, root, params, paths, tools, organism)

    def say(text: str) -> None:
        if show:
            print(harmless(text), file=sys.stderr)

    errand = _planned(lambda errands: errands.Errand.new(errands.Wish(*wish), say))
    return _attend(errand, on_event, on_request, show)


def resume(prompt: str, *, on_event: OnEvent = None, on_request: OnRequest = None, show: bool = False) -> Json:
    """Goes on with the prompt of this id, which was paused or whose process was killed. Otherwise like `ask`."""
    return _attend(_planned(lambda errands: errands.Errand.resumed(prompt)), on_event, on_request, show)


def _planned(plan: Callable[[ModuleType], Errand]) -> Errand:
    def work() -> Errand:
        _prepare_once()

        from django.db import connection

        from zygote_site import errand

        try:
            _loop()
            return plan(errand)
        finally:
            connection.close()

    return _database_thread.submit(work).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all calls, since a process listens to the bus on one loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="zygote", daemon=True).start()
    return loop


def _start[Result](work: Coroutine[Any, Any, Result]) -> Future[Result]:
    return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, _loop())


def _attend(errand: Errand, on_event: OnEvent, on_request: OnRequest, show: bool) -> Json:
    news: queue.SimpleQueue[list[Json] | None] = queue.SimpleQueue()
    cancel = asyncio.Event()
    with ExitStack() as stack:
        screen = None
        if show:
            from monitor.terminal.screen import Screen

            screen = stack.enter_context(Screen(errand.cells))

        outcome = _start(errand.run(news.put, cancel))
        outcome.add_done_callback(lambda _: news.put(None))

        def batches() -> Iterator[list[Json]]:
            while not (outcome.done() and news.empty()) and (events := news.get()) is not None:
                if screen:
                    screen.show(events)
                yield events

        try:
            for events in batches():
                if on_event:
                    for event in events:
                        on_event(event)
                while request := next(iter(errand.requests.copy().values()), None):
                    if answer := _answer(errand, request, on_request, screen):
                        _start(errand.answer(request, answer)).result()
        except BaseException as error:
            _loop().call_soon_threadsafe(cancel.set)
            for _ in batches():
                pass
            if isinstance(error, KeyboardInterrupt):
                raise Interrupted(outcome.result()) from None
            raise
    return outcome.result()


def _answer(errand: Errand, request: Json, on_request: OnRequest, screen: Screen | None) -> Json | None:
    if on_request:
        return on_request(request) or UNATTENDED

    from monitor.terminal.dialogue import Dialogue, someone_is_there

    if screen and someone_is_there():
        with screen.aside():
            return Dialogue(request, lambda: request["id"] in errand.requests).answer()
    if screen and request["tool"]:
        screen.say(f"Nobody is at a terminal, so a call is refused. Allow it with: --approve {request['tool']}")
    elif screen:
        screen.say(f"Nobody is at a terminal, so this goes unanswered: {one_line(request['text'])}")
    return UNATTENDED
