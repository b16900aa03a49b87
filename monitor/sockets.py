"""The event socket: an organism's log from a given number on, for as long as the viewer may see it."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.auth import get_user
from django.db import Error as DatabaseError
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host

from accounts.authentication import user_for_token
from accounts.errors import NotFound
from accounts.models import User
from organisms import bus
from organisms.access import organism_for
from organisms.actions.standing import ACCESS
from organisms.feed import Feed, follow

type Message = dict[str, Any]
type Receive = Callable[[], Awaitable[Message]]
type Send = Callable[[Message], Awaitable[None]]

RECHECK_SECONDS = 15
LONGEST_MESSAGE = 1000

logger = logging.getLogger(__name__)


class Closed(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.frame = {"type": "websocket.close", "code": code, "reason": reason}


def gone() -> Closed:
    return Closed(4404, "The organism is gone, or no longer shared with you.")


class Viewer:
    """Keeps the credentials, not their verdict, so that a revoked token or an ended session is noticed."""

    def __init__(self, scope: Message, organism_id: UUID) -> None:
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self.organism_id = organism_id
        self.user_id: int | None = None
        self.in_doubt = asyncio.Event()

    async def check(self) -> int:
        """Gives the number of the organism's newest event, or raises Closed."""
        return await database_sync_to_async(self._check, thread_sensitive=False)()

    def _check(self) -> int:
        if (user := self._user()) is None:
            raise Closed(4401, "Sign in again.")
        self.user_id = user.pk
        try:
            return organism_for(user, self.organism_id).last_seq
        except NotFound:
            raise gone() from None

    def _user(self) -> User | None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return user_for_token(token.strip())
        if not self._from_our_page():
            return None
        request = HttpRequest()
        key = parse_cookie(self.headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
        user = get_user(request)
        return user if isinstance(user, User) else None

    def _from_our_page(self) -> bool:
        """A browser sends its cookies with a socket that any site opens, another port of this host included."""
        origin, host = self.headers.get("origin", ""), self.headers.get("host", "")
        if origin in settings.CSRF_TRUSTED_ORIGINS:
            return True
        with suppress(ValueError):
            return urlsplit(origin).netloc == host and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        return False


class Doorman:
    """One subscription to news about access, for all of this process's sockets."""

    def __init__(self) -> None:
        self.viewers: set[Viewer] = set()
        self.listener: asyncio.Task[None] | None = None

    @contextmanager
    def watching(self, viewer: Viewer) -> Iterator[None]:
        if not self.viewers:
            self.listener = bus.listen(ACCESS, self._hear, self._doubt_all)
        self.viewers.add(viewer)
        try:
            yield
        finally:
            self.viewers.remove(viewer)
            if self.listener and not self.viewers:
                self.listener.cancel()

    def _hear(self, message: bus.Message) -> None:
        for viewer in self.viewers:
            if message.get("user") == viewer.user_id or message.get("organism") == str(viewer.organism_id):
                viewer.in_doubt.set()

    def _doubt_all(self) -> None:
        for viewer in self.viewers:
            viewer.in_doubt.set()


doorman = Doorman()


async def organism_socket(scope: Message, receive: Receive, send: Send) -> None:
    await receive()
    viewer = Viewer(scope, scope["url_route"]["kwargs"]["id"])
    try:
        with doorman.watching(viewer):
            newest = await viewer.check()
            await send({"type": "websocket.accept"})
            async with follow(viewer.organism_id, _after(scope, newest)) as feed:
                await _first_to_end(_forward(feed, send), _obey(feed, receive), _keep_checking(viewer))
    except Closed as closed:
        await send(closed.frame)
    except DatabaseError as error:
        logger.warning("A socket cannot open without the database: %s", error)
        await send(Closed(4503, "The database cannot be reached. Try again.").frame)


def _after(scope: Message, newest: int) -> int:
    after = parse_qs(scope["query_string"].decode("latin-1")).get("after", ["0"])[-1]
    if not (after.isdecimal() and len(after) < 20 and int(after) <= newest):
        raise Closed(4400, f"`after` must be an event's number, from 0 to {newest}.")
    return int(after)


async def _first_to_end(*jobs: Awaitable[None]) -> None:
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _forward(feed: Feed, send: Send) -> None:
    async for frame in feed:
        await send({"type": "websocket.send", "text": frame})
    raise gone()


async def _obey(feed: Feed, receive: Receive) -> None:
    """Until the viewer hangs up. Anything but `{"open_cell": id or null}` is ignored."""
    while (message := await receive())["type"] == "websocket.receive":
        with suppress(ValueError, RecursionError):
            match json.loads((message.get("text") or "")[:LONGEST_MESSAGE]):
                case {"open_cell": None}:
                    feed.open_cell(None)
                case {"open_cell": int(cell)} if 0 < cell < 2**31:
                    feed.open_cell(cell)


async def _keep_checking(viewer: Viewer) -> None:
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(RECHECK_SECONDS):
                await viewer.in_doubt.wait()
        viewer.in_doubt.clear()
        with suppress(DatabaseError):  # without a database, nothing new is logged either
            await viewer.check()
