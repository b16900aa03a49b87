"""The search services, each spoken to as its documentation says."""

import asyncio
import html
import json
import math
import os
import random
import re
from asyncio import sleep
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any
from urllib.parse import quote

from accounts.addresses import web_url
from accounts.connections.access import Target
from accounts.connections.models import Service
from accounts.errors import Refusal
from accounts.outbound import Download, download, user_agent
from cells.llm.per_loop import PerLoop
from organisms.text import clean, preview

WIKIPEDIA = "wikipedia"
PAGE = 10
MAX_SNIPPET = 400
MAX_ANSWER_BYTES = 4 << 20
MAX_RETRIES = 3
LONGEST_WAIT = 60
"""Wikipedia counts requests by the minute."""
DEFAULT_RETRY_SECONDS: dict[str, int] = {Service.BRAVE: 1, Service.TAVILY: 1, WIKIPEDIA: 5}
"""For a 429 that names no delay. SearXNG is not retried: its limiter counts JSON requests by the hour."""
BRAVE_WORDS = 50
TAVILY_RESULTS = 20
WIKIPEDIA_AT_ONCE = 3
NO_CONTACT = "Its limit on searches is reached. It allows more once the operator sets ZYGOTE_WIKIPEDIA_CONTACT."
SEARXNG_LIMITER = (
    "HTTP 429. Its limiter blocks programs: add Zygote's IP address to pass_ip in its limiter.toml, "
    "or set server.limiter to false in its settings.yml."
)
MARKUP = re.compile(r"</?(?:span|strong|b|em)\b[^<>]*>")

_turns: PerLoop[tuple[str, str], asyncio.Lock] = PerLoop()
_wikipedia_slots: PerLoop[str, asyncio.Semaphore] = PerLoop()


@dataclass(frozen=True, slots=True)
class Hit:
    title: str
    url: str
    snippet: str
    date: str


@dataclass(slots=True)
class Found:
    hits: list[Hit] = field(default_factory=list)
    more: bool = False
    note: str = ""

    def add(self, title: Any, url: Any, snippet: Any, date: Any = None) -> None:
        if isinstance(url, str) and re.fullmatch(r"https?://\S{1,2000}", url):
            self.hits.append(Hit(_line(title, 200), clean(url), _line(snippet, MAX_SNIPPET), _line(date, 40)[:10]))


def wikipedia() -> Target | None:
    """The search for those who have no connection. The operator chooses its address, so no guard applies."""
    url = os.environ.get("ZYGOTE_WIKIPEDIA_URL", "").strip() or "https://en.wikipedia.org"
    return None if url.lower() == "off" else Target(WIKIPEDIA, WIKIPEDIA, url)


def label(target: Target) -> str:
    return "Wikipedia" if target.kind == WIKIPEDIA else Service(target.kind).label


async def search(target: Target, query: str, page: int = 1) -> Found:
    """Raises a Refusal that names the service, and what went wrong with it."""
    try:
        if target.fault:
            raise Refusal(target.fault, code="search_failed")
        return await SERVICES[target.kind](target, query, page)
    except Refusal as refusal:
        detail, code = clean(target.without_secrets(refusal.detail)), refusal.code
    except AttributeError, LookupError, TypeError, ValueError, RecursionError:
        detail, code = "Its answer is not a list of search results. Check its address.", "search_failed"
    raise Refusal(f"{label(target)} failed. {preview(detail, 500)}", code=code)


async def _brave(target: Target, query: str, page: int) -> Found:
    if len(query.split()) > BRAVE_WORDS:
        raise Refusal(f"It takes at most {BRAVE_WORDS} words.")
    params = {"q": query, "count": PAGE, "offset": page - 1, "result_filter": "web,query", "text_decorations": "false"}
    reply = await _ask(target, "/res/v1/web/search", {"X-Subscription-Token": target.api_key}, params=params)
    answer = _json(reply, "error", "detail")
    found = Found(more=bool(answer["query"].get("more_results_available")))
    for each in (answer.get("web") or {}).get("results", ()):
        found.add(each.get("title"), each.get("url"), each.get("description"), each.get("page_age"))
    return found


async def _tavily(target: Target, query: str, page: int) -> Found:
    """It has no pages, so the second is the latter half of a longer list."""
    if (wanted := page * PAGE) > TAVILY_RESULTS:
        return Found(note=f"Tavily gives at most {TAVILY_RESULTS} results.")
    body = {"query": query, "max_results": wanted, "search_depth": "basic"}
    reply = await _ask(target, "/search", {"Authorization": f"Bearer {target.api_key}"}, method="POST", json=body)
    results = _json(reply, "detail", "error")["results"]
    found = Found(more=wanted <= len(results) < TAVILY_RESULTS)
    for each in results[wanted - PAGE : wanted]:
        found.add(each.get("title"), each.get("url"), each.get("content"))
    return found


async def _searxng(target: Target, query: str, page: int) -> Found:
    reply = await _ask(target, "/search", {}, params={"q": query, "format": "json", "pageno": page})
    if reply.status == 403:
        raise Refusal("It refuses JSON: add json to search.formats in its settings.yml.", code="search_failed")
    if reply.status == 429:
        raise Refusal(SEARXNG_LIMITER, code="search_failed")
    answer = _json(reply, "error")
    found = Found(more=bool(answer["results"]))
    for each in answer["results"][: 3 * PAGE]:
        found.add(each.get("title"), each.get("url"), each.get("content"), each.get("publishedDate"))
    if silent := ", ".join(f"{name} ({why})" for name, why, *_ in answer.get("unresponsive_engines", ())):
        found.note = _line(f"These of its engines did not answer: {silent}.", MAX_SNIPPET)
        if not found.hits and page == 1:
            raise Refusal(found.note, code="search_failed")
    return found


async def _wikipedia(target: Target, query: str, page: int) -> Found:
    site = str(web_url(target.url)).rstrip("/")
    params = {"action": "query", "list": "search", "srsearch": query, "srlimit": PAGE, "sroffset": (page - 1) * PAGE}
    params |= {"srprop": "snippet", "srinfo": "suggestion", "format": "json", "formatversion": 2}
    contact = " ".join(os.environ.get("ZYGOTE_WIKIPEDIA_CONTACT", "").split())
    headers = {"User-Agent": user_agent(contact)}
    async with _wikipedia_slots.here().setdefault(site, asyncio.Semaphore(WIKIPEDIA_AT_ONCE)):
        reply = await _ask(Target(target.name, target.kind, site), "/w/api.php", headers, params=params)
    if reply.status == 429 and not contact:
        raise Refusal(NO_CONTACT, code="search_failed")
    answer = _json(reply, "error", "info")
    if "error" in answer:  # it comes with status 200
        raise Refusal(str(answer["error"]["info"]), code="search_failed")
    found = Found(more="continue" in answer)
    for each in answer["query"]["search"]:
        path = quote(each["title"].replace(" ", "_"), safe="/:(),")
        found.add(each["title"], f"{site}/wiki/{path}", each.get("snippet"))
    if suggestion := answer["query"].get("searchinfo", {}).get("suggestion"):
        found.note = f"Did you mean: {_line(suggestion, 200)}"
    elif not found.hits:
        found.note = "Wikipedia finds only articles that hold every word: try fewer."
    return found


SERVICES: dict[str, Callable[[Target, str, int], Awaitable[Found]]] = {
    Service.BRAVE: _brave,
    Service.TAVILY: _tavily,
    Service.SEARXNG: _searxng,
    WIKIPEDIA: _wikipedia,
}


async def _ask(target: Target, path: str, headers: dict[str, str], **options: Any) -> Download:
    """Follows no redirect, which would carry the key elsewhere."""
    headers = {"Accept": "application/json"} | target.headers | headers

    def send() -> Awaitable[Download]:
        url = target.url + path
        return download(target.admit, url, limit=MAX_ANSWER_BYTES, headers=headers, allow_redirects=False, **options)

    reply = await send()
    received_at = monotonic()
    if _seconds_to_wait(reply, target.kind) is not None:
        # A plan may allow one search a second, and a team sends many at once: those turned away take turns.
        async with _turns.here().setdefault((target.url, target.api_key), asyncio.Lock()):
            for _ in range(MAX_RETRIES):
                if (seconds := _seconds_to_wait(reply, target.kind)) is None:
                    break
                # Time spent waiting for the lock counts, but retries stay a second apart.
                remaining = max(received_at + seconds - monotonic(), min(seconds, 1))
                await sleep(remaining * random.uniform(1, 1.1))
                reply = await send()
                received_at = monotonic()
    return reply


def _seconds_to_wait(reply: Download, service: str) -> float | None:
    """None unless a short wait may help. Brave gives a number for each window: this second, this month."""
    if reply.status != 429 and not (reply.status == 503 and "Retry-After" in reply.headers):
        return None
    names = ("X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset")
    windows = zip(*(re.findall(r"\d{1,12}", reply.headers.get(name, "")) for name in names), strict=False)
    waits = [int(reset) for limit, left, reset in windows if int(limit) and not int(left)]
    if re.fullmatch(r"[0-9]{1,12}", after := reply.headers.get("Retry-After", "")):
        waits.append(int(after))
    seconds = max(waits, default=DEFAULT_RETRY_SECONDS.get(service, math.inf))
    return seconds if seconds <= LONGEST_WAIT else None


def _json(reply: Download, *path_to_error: str) -> Any:
    if reply.status == 200:
        return json.loads(reply.body)
    try:
        said = json.loads(reply.body)
        for step in path_to_error:
            said = said[step]
    except LookupError, TypeError, ValueError:
        said = ""
    if 300 <= reply.status < 400:
        said = "It redirects: save the address that it leads to."
    elif reply.status == 429:
        said = f"Its limit on searches is reached. {said}"
    raise Refusal(f"HTTP {reply.status}. {said}".strip(), code="search_failed")


def _line(value: Any, length: int) -> str:
    text = value[: 8 * length] if isinstance(value, str) else ""
    return clean(preview(" ".join(html.unescape(MARKUP.sub("", text)).split()), length))
