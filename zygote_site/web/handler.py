"""Django's ASGI handler, on a bounded pool of threads.

Django's own starts a thread and opens a database connection for each request, and crosses to that thread twice for
each middleware. Here a sync view crosses once, with all its middleware, and a call with a token skips the middleware
that only browsers need.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from asgiref.sync import ThreadSensitiveContext, iscoroutinefunction, sync_to_async
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.db import close_old_connections, reset_queries
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.middleware.csp import ContentSecurityPolicyMiddleware
from django.middleware.security import SecurityMiddleware
from django.urls import Resolver404, ResolverMatch, resolve

THREADS = 12


class Workers(ThreadPoolExecutor):
    """Each call gives its connection back, so a request that waits holds neither a thread nor a connection."""

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        def tidily() -> Any:
            try:
                return work(*args, **kwargs)
            finally:
                close_old_connections()

        return super().submit(tidily)


class Chain(BaseHandler):
    """Middleware and a view, for a request whose path is already resolved."""

    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        return request.resolver_match or super().resolve_request(request)


class TokenChain(Chain):
    """No session, CSRF check or messages: the token alone says who calls."""

    def load_middleware(self, is_async: bool = False) -> None:
        none: list[Any] = []
        self._view_middleware = self._template_response_middleware = self._exception_middleware = none
        view: Any = self._get_response_async if is_async else self._get_response  # type: ignore[attr-defined]
        security, policy = SecurityMiddleware(view), ContentSecurityPolicyMiddleware(view)

        def redirect(request: HttpRequest) -> HttpResponseBase | None:
            request.get_host()  # refuses a host that is not allowed
            return security.process_request(request)

        def secured(request: HttpRequest, response: Any) -> HttpResponseBase:
            return security.process_response(request, policy.process_response(request, response))

        async def respond_async(request: HttpRequest) -> HttpResponseBase:
            return secured(request, redirect(request) or await view(request))

        def respond(request: HttpRequest) -> HttpResponseBase:
            return secured(request, redirect(request) or view(request))

        self._middleware_chain = convert_exception_to_response(respond_async if is_async else respond)


def has_token(scope: Any) -> bool:
    """Whether this is a call of the REST API with a token."""
    tokens = (value.startswith(b"Bearer ") for name, value in scope["headers"] if name == b"authorization")
    return scope["path"].startswith("/api/") and next(tokens, False)


class Handler(ASGIHandler):
    def __init__(self) -> None:
        self.workers = Workers(THREADS, "request")
        self.chains = {(kind, is_async): kind() for kind in (Chain, TokenChain) for is_async in (False, True)}
        for (_, is_async), chain in self.chains.items():
            chain.load_middleware(is_async)
        # The workers see to their connections; each receiver would cost one more crossing.
        signals.request_started.disconnect(close_old_connections)
        signals.request_started.disconnect(reset_queries)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async with ThreadSensitiveContext(executor=self.workers):
            await (self.handle_call if has_token(scope) else self.handle)(scope, receive, send)

    async def handle_call(self, scope: Any, receive: Any, send: Any) -> None:
        """`handle`, with one task in place of two, and no crossing to close a response that holds nothing open."""
        with suppress(RequestAborted), await self.read_body(receive) as body:
            request, response = self.create_request(scope, body)
            if request:
                task, hang_up = asyncio.current_task(), asyncio.ensure_future(receive())
                hang_up.add_done_callback(lambda done: done.cancelled() or (task and task.cancel()))
                try:
                    response = await self.run_get_response(request)
                finally:
                    hang_up.cancel()
            assert response is not None
            try:
                await self.send_response(response, send)
            finally:
                if response.streaming or getattr(request, "_files", None):
                    await sync_to_async(response.close)()

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        try:
            request.resolver_match = match = resolve(request.path_info)
        except Resolver404:
            kind, is_async = Chain, False
        else:
            match.tried = None  # a list for each route, which would be left for the collector
            kind = TokenChain if has_token(request.scope) else Chain  # type: ignore[attr-defined]
            is_async = iscoroutinefunction(match.func)
        chain = self.chains[kind, is_async]
        response = await (chain.get_response_async if is_async else sync_to_async(chain.get_response))(request)
        if isinstance(response, FileResponse):
            response.block_size = self.chunk_size
        return response
