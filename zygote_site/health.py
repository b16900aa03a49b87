"""What `zygote doctor` checks. It changes nothing, and asks a server only for its list of models or tools."""

import asyncio
import os
import shutil
from collections.abc import Iterator
from typing import Literal, NamedTuple

from django.apps import apps
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from accounts.admins import admins
from accounts.connections.access import Target, operator_servers
from accounts.models import SavedModel
from accounts.offers import Offer, Offers, offer_of
from accounts.operator import operator_model
from cells.external.health import try_out
from cells.life.lines import build_endpoint
from cells.llm import check_key, close_clients, list_models
from cells.llm.errors import ModelError
from genome.library import broken_files
from organisms.jobs import celery_app
from organisms.models import Prompt, Status
from organisms.text import counted
from zygote_site import operations
from zygote_site.startup import unapplied_migrations

LOW_DISK_BYTES = 500 * 2**20
PROVIDER_SECONDS = 10


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAIL"]
    text: str
    remedy: str = ""


def database() -> Iterator[Finding]:
    given = connection.settings_dict
    if connection.vendor == "sqlite":
        where = f"SQLite at {given['NAME']}"
        remedy = "Check that the file is writable and the disk not full. If it is damaged, move it away and restore."
    else:
        where = f"PostgreSQL at {given['HOST']}:{given['PORT'] or 5432}/{given['NAME']}"
        remedy = "Start PostgreSQL, and check the host, user, password and database in DATABASE_URL."
    try:
        missing = unapplied_migrations()
    except DatabaseError as error:
        yield Finding("FAIL", f"{where}: {error}", remedy)
        return
    if missing:
        yield Finding(
            "warn", f"{where} lacks {counted(missing, 'migration')}.", "Run `zygote migrate`, or `zygote serve`."
        )
    else:
        yield Finding("ok", where)


def disk() -> Iterator[Finding]:
    free = shutil.disk_usage(settings.ZYGOTE_HOME).free
    text = f"{free / 2**30:.1f} GB free in {settings.ZYGOTE_HOME}"
    yield (
        Finding("warn", text, "Make room: work pauses on a full disk.")
        if free < LOW_DISK_BYTES
        else Finding("ok", text)
    )


def secret() -> Iterator[Finding]:
    if connection.vendor == "postgresql" and not os.environ.get("ZYGOTE_SECRET_KEY"):
        remedy = f"Before adding a machine, set ZYGOTE_SECRET_KEY on all to the text in {settings.ZYGOTE_HOME}/secret."
        yield Finding("warn", "It was generated on this machine, and others do not know it.", remedy)


def bus() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        yield Finding("ok", "In memory; jobs run inside `zygote serve`.")
        return

    from redis import RedisError

    try:
        waiting = operations.jobs_waiting()
    except RedisError as error:
        yield Finding(
            "FAIL", f"Redis: {error}", "Start Redis, or correct REDIS_URL. Until then, news is a second late."
        )
        return
    yield Finding("ok", f"Redis, with {counted(waiting, 'job')} waiting.")
    if workers := celery_app().control.ping(timeout=1) or celery_app().control.ping(timeout=4, limit=1):
        yield Finding("ok", f"{counted(len(workers), 'worker')} at work.")
    else:
        yield Finding(
            "FAIL",
            "No worker answers, so uploads, exports, schedules and expiry wait.",
            "Start `zygote worker --beat`.",
        )


def runners() -> Iterator[Finding]:
    alive = [runner for runner in operations.runners() if runner.alive]
    for runner in alive:
        load = f"{counted(runner.organisms or 0, 'organism')}, {counted(runner.load or 0, 'cell')}"
        yield Finding("ok", f"{runner.host}, process {runner.pid}: {load}")
    if not alive:
        yield Finding(
            "warn", "None is running.", "Start `zygote serve` or `zygote runner`; `zygote ask` brings its own."
        )


def queues() -> Iterator[Finding]:
    waiting = operations.queues()
    prompts = ", ".join(f"{number} {status}" for status, number in waiting.prompts.items())
    yield Finding("ok", f"Prompts: {prompts}. Commands for runners: {waiting.commands}.")
    if stuck := Prompt.objects.unfinished().filter(status=Status.PAUSED, stop_reason="provider").count():
        remedy = "Each shows its payer why. They mend the key, credit or server, and resume it."
        yield Finding("warn", f"{counted(stuck, 'prompt')} paused by a provider.", remedy)


def leases() -> Iterator[Finding]:
    if stranded := operations.stranded():
        remedy = "Start `zygote serve` or `zygote runner`: the work goes on from where it stopped."
        yield Finding("FAIL", f"No runner holds {counted(stranded, 'organism')} with work to do.", remedy)
    else:
        yield Finding("ok", f"{counted(operations.leases().filter(held=True).count(), 'organism')} held.")


def models() -> Iterator[Finding]:
    """Faults of every saved model; but only admins' keys are tried, since the others' are not the operator's to use."""
    saved, tried = [], {}
    if not unapplied_migrations():
        saved = list(SavedModel.objects.select_related("owner", "provider__owner"))
    for model in saved:
        offer, label = offer_of(model), f"{model.name} of {model.owner.username}"
        if offer.fault:
            yield Finding("FAIL", f"{label} cannot be used.", offer.fault)
        elif offer.price_source == "dearest":
            yield Finding("warn", f"{label} counts at its vendor's dearest price.", "Save the model with its prices.")
        elif offer.price_source == "assumed":
            yield Finding("warn", f"{label} counts at its vendor's list price.", "Save it with the gateway's prices.")
        if not offer.fault and admins().filter(pk=model.owner_id).exists():
            tried[label] = offer
    if (name := operator_model()) and (found := Offers({}, None, admin=True).get(name)):
        tried[f"{name} from the environment"] = found
    if not (saved or tried):
        remedy = (
            "Set a key such as ANTHROPIC_API_KEY, start Ollama with a model that uses tools, or add one in the web app."
        )
        yield Finding("FAIL", "There is no model.", remedy)
    elif saved:
        yield Finding("ok", f"{counted(len(saved), 'model')} saved.")
    yield from asyncio.run(_try_all(tried))


async def _try_all(offers: dict[str, Offer]) -> list[Finding]:
    try:
        return await asyncio.gather(*(_try(label, offer) for label, offer in offers.items()))
    finally:
        await close_clients()


async def _try(label: str, offer: Offer) -> Finding:
    endpoint = build_endpoint(offer)
    remedy = "Check its key and address, and that its server is running."
    try:
        async with asyncio.timeout(PROVIDER_SECONDS):
            await list_models(endpoint)
            await check_key(endpoint)
    except TimeoutError:
        return Finding("FAIL", f"{label}: no answer in {PROVIDER_SECONDS} s.", remedy)
    except ModelError as error:
        return Finding("FAIL", f"{label}: {error}", remedy)
    return Finding("ok", f"{label}: its provider answers.")


def phenotypes() -> Iterator[Finding]:
    broken = broken_files()
    for fault in broken:
        yield Finding("FAIL", fault, "Correct or remove the file. The others work meanwhile.")
    if not broken:
        yield Finding("ok", f"No broken file in {settings.ZYGOTE_HOME / 'phenotypes'}")


def tools() -> Iterator[Finding]:
    for fault in apps.get_app_config("external").faults:  # type: ignore[attr-defined]
        yield Finding("FAIL", fault, "Correct or remove the file. The others work meanwhile.")

    async def try_servers() -> list[Finding]:
        return await asyncio.gather(*map(_try_server, operator_servers().values()))

    yield from asyncio.run(try_servers())


async def _try_server(target: Target) -> Finding:
    tested = await try_out(target, 0)
    text = f"The MCP server {target.name}: {tested.detail}"
    if tested.status == "down":
        return Finding("FAIL", text, "Check its entry under external_mcps in config.yaml.")
    left_out = " ".join(f"{tool} is left out: {why}" for tool, why in tested.left_out.items())
    return Finding("warn" if left_out else "ok", text, left_out)


def examine() -> Iterator[tuple[str, Finding]]:
    state = next(database())
    yield "database", state
    checks = [disk, secret, bus, phenotypes, tools]
    if state.level == "ok":
        checks += [runners, queues, leases]
    if state.level != "FAIL":
        checks.append(models)
    for check in checks:
        for finding in check():
            yield check.__name__, finding
