import errno
import os
import socket
from argparse import Namespace
from contextlib import AsyncExitStack

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse

from zygote_site.cli.lifetime import settle_in, stop_event
from zygote_site.startup import prepare

EVERY_ADDRESS = ("0.0.0.0", "::")


def run(options: Namespace) -> None:
    bound = bind(options.host, options.port)
    prepare()

    from accounts.actions import setup_path
    from organisms.jobs import keeping_time
    from zygote_site.web.server import WebServer  # isort: skip
    from zygote_site.asgi import application

    lines = greeting(options.host, bound.getsockname()[1], setup_path())
    connection.close()
    reverse("admin:index")  # imports every view now, and not during the first request
    server = WebServer(application)

    async def serve() -> None:
        stop = stop_event()
        async with AsyncExitStack() as parts:
            if not options.no_runner:
                from cells.runner import running

                await parts.enter_async_context(running())
            await parts.enter_async_context(keeping_time())
            settle_in()
            await parts.enter_async_context(server.listening(bound))
            print(*lines, sep="\n", flush=True)
            await stop.wait()
            print("Stopping. Unfinished prompts go on at the next start, or on another runner.", flush=True)

    server.run_until(serve)


def bind(host: str, port: int) -> socket.socket:
    """First of all, so that a port in use is reported at once. Early callers wait in its queue."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is in use. Stop what listens there, or choose another with --port."
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "There is no such address"
        raise CommandError(f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port.") from None


def greeting(host: str, port: int, setup_path: str | None) -> list[str]:
    name = "localhost" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    url = settings.ZYGOTE_URL or f"http://{name}:{port}"
    lines = [f"Zygote is serving at {url}, with its data in {settings.ZYGOTE_HOME}"]
    if host in EVERY_ADDRESS and not settings.ZYGOTE_URL:
        lines.append("To reach it from another machine, set ZYGOTE_URL to the address that people will use.")
    if setup_path:
        lines.append(f"Create the first admin with this one-time link:\n\n    {url}{setup_path}\n")
    return lines
