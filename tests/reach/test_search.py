"""Every service here is a local server that answers as the real one's documentation says."""

import asyncio
import re

import pytest

from accounts.connections.access import Target
from accounts.errors import Refusal
from accounts.outbound import Guard
from cells.external import searching
from tests.reach.sites import article, moved, page
from tests.support.scripted import call, calls, reply

KEY = "the-right-key"
PATHS = {"brave": "/res/v1/web/search", "tavily": "/search", "searxng": "/search", "wikipedia": "/w/api.php"}


def corpus(query, first, count):
    numbers = range(first, min(first + count, 0 if query == "nothing" else 25))
    return [{"title": f"Tide {number}", "url": f"https://tides.example/{number}"} for number in numbers]


def brave_error(status, code, detail, **headers):
    error = {"status": status, "code": code, "detail": detail}
    return page({"type": "ErrorResponse", "error": error}, status=status, **headers)


def brave(request):
    if (key := request.headers["X-Subscription-Token"]) != KEY:
        return brave_error(422, "SUBSCRIPTION_TOKEN_INVALID", f"The token {key} is invalid.")
    query, count, offset = request.query["q"], int(request.query["count"]), int(request.query["offset"])
    assert count <= 20 and offset <= 9 and request.headers["Accept"] == "application/json"
    more = {"description": "High &amp; <strong>low</strong>", "page_age": "2025-03-01T10:00:00"}
    results = [each | more for each in corpus(query, offset * count, count)]
    head = {"type": "search", "query": {"original": query, "more_results_available": len(results) == count}}
    return page(head | ({"web": {"type": "search", "results": results}} if results else {}))


def tavily(request):
    if request.headers["Authorization"] != f"Bearer {KEY}":
        return page({"detail": {"error": "Unauthorized: missing or invalid API key."}}, status=401)
    assert request.command == "POST" and request.body["max_results"] <= 20
    results = corpus(request.body["query"], 0, request.body["max_results"])
    return page({"results": [each | {"content": "High & low", "score": 0.5} for each in results]})


def searxng(request):
    assert request.query["format"] == "json"
    results = corpus(request.query["q"], 10 * int(request.query["pageno"]) - 10, 10)
    more = {"content": "High & low", "publishedDate": None}
    return page({"results": [each | more for each in results], "unresponsive_engines": []})


def wikipedia(request):
    query = request.query
    assert (query["action"], query["list"], query["format"]) == ("query", "search", "json")
    assert request.headers["User-Agent"].startswith("Zygote/")
    results = corpus(query["srsearch"], int(query["sroffset"]), int(query["srlimit"]))
    snippet = '<span class="searchmatch">High</span> &amp; low'
    found = {"query": {"search": [{"ns": 0, "title": each["title"], "snippet": snippet} for each in results]}}
    return page(found | ({"continue": {"sroffset": 10, "continue": "-||"}} if len(results) == 10 else {}))


SERVICES = {"brave": brave, "tavily": tavily, "searxng": searxng, "wikipedia": wikipedia}


@pytest.fixture
def search(site):
    def search(kind, answer=None, query="tide", page=1, key=KEY):
        site.pages[PATHS[kind]] = answer or SERVICES[kind]
        return searching.search(Target(kind, kind, site.url, key), query, page)

    return search


@pytest.mark.parametrize("kind", SERVICES)
async def test_each_service_is_paged_to_its_end(search, kind):
    first, second, third = [await search(kind, page=number) for number in (1, 2, 3)]
    assert [hit.title for hit in first.hits + second.hits] == [f"Tide {number}" for number in range(20)]
    assert {hit.snippet for hit in first.hits} == {"High & low"}
    assert first.more and second.more == (kind != "tavily")
    assert len(third.hits) == (0 if kind == "tavily" else 5)
    assert (await search(kind, query="nothing")).hits == []


MONTH_USED = {"X_RateLimit_Limit": "1, 2000", "X_RateLimit_Remaining": "1, 0", "X_RateLimit_Reset": "1, 99999"}


@pytest.mark.parametrize(
    ("kind", "answer", "said"),
    [
        ("brave", None, r"Brave Search failed. HTTP 422. The token \[secret\] is invalid"),
        ("brave", brave_error(429, "QUOTA_LIMITED", "Quota used.", **MONTH_USED), "limit on searches.*Quota used"),
        ("brave", moved("/elsewhere"), "redirects"),
        ("tavily", None, "HTTP 401. Unauthorized"),
        ("tavily", page({"detail": {"error": "Over your plan."}}, status=432), "HTTP 432. Over your plan"),
        ("tavily", page({"detail": {"error": "Too fast."}}, status=429, Retry_After="61"), "Too fast"),
        ("searxng", page("Forbidden", status=403), "search.formats"),
        ("searxng", page("Too Many Requests", status=429), "pass_ip in its limiter.toml"),
        ("searxng", page({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), r"bing \(CAPTCHA\)"),
        ("searxng", page("<html>A login page</html>"), "not a list of search results"),
        ("searxng", page({"results": [7]}), "not a list of search results"),
        ("wikipedia", page({"error": {"code": "cirrussearch-query-too-long", "info": "Too long."}}), "Too long"),
        ("wikipedia", page("Down", status=503), "HTTP 503"),
    ],
)
async def test_a_failure_names_its_cause_and_is_not_retried(search, site, kind, answer, said):
    with pytest.raises(Refusal, match=said):
        await search(kind, answer, key="a-wrong-key")
    assert len(site.requests) == 1


async def test_searches_that_meet_a_limit_for_each_second_wait_and_succeed(search, site):
    second_used = {"X_RateLimit_Limit": "1, 0", "X_RateLimit_Remaining": "0, 0", "X_RateLimit_Reset": "0, 99999"}
    seen = set()

    def limited(request):
        again = request.query["q"] in seen or seen.add(request.query["q"])
        return brave(request) if again else brave_error(429, "RATE_LIMITED", "Too fast.", **second_used)

    found = await asyncio.gather(*(search("brave", limited, f"tide {number}") for number in range(8)))
    assert [len(each.hits) for each in found] == [10] * 8


@pytest.fixture
def delays(monkeypatch):
    """Records each retry delay, and advances the clock of `searching` in place of sleeping."""
    recorded = []

    async def record_delay(seconds):
        recorded.append(seconds)

    monkeypatch.setattr(searching, "sleep", record_delay)
    monkeypatch.setattr(searching, "monotonic", lambda: sum(recorded))
    return recorded


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [(page(status=429, Retry_After="40"), 40), (page(status=503, Retry_After="7"), 7), (page(status=429), 5)],
)
async def test_wikipedia_is_retried_after_the_delay_that_it_asks_for(search, site, delays, refusal, seconds):
    found = await search("wikipedia", lambda request: wikipedia(request) if delays else refusal)
    (delay,) = delays
    assert len(found.hits) == 10 and seconds <= delay <= seconds * 1.1 and len(site.requests) == 2


async def test_parallel_searches_share_one_retry_delay(search, delays, monkeypatch):
    download, record_delay, replies, all_refused = searching.download, searching.sleep, [], asyncio.Event()

    async def count_reply(*arguments, **options):
        replies.append(reply := await download(*arguments, **options))
        if len(replies) == 3:
            all_refused.set()
        return reply

    async def sleep_after_refusals(seconds):
        await all_refused.wait()
        await record_delay(seconds)

    def answer(request):
        return wikipedia(request) if delays else page(status=429, Retry_After="40")

    monkeypatch.setattr(searching, "download", count_reply)
    monkeypatch.setattr(searching, "sleep", sleep_after_refusals)
    found = await asyncio.gather(*(search("wikipedia", answer) for _ in range(3)))
    assert [len(each.hits) for each in found] == [10] * 3 and sum(delays) < 50


async def test_wikipedia_is_told_whom_to_contact_and_asked_three_things_at_once(search, site, monkeypatch):
    with pytest.raises(Refusal, match="ZYGOTE_WIKIPEDIA_CONTACT"):
        await search("wikipedia", page("Too many requests", status=429, Retry_After="600"))
    monkeypatch.setenv("ZYGOTE_WIKIPEDIA_CONTACT", "ops@example.com")
    download, flying, most = searching.download, set(), []

    async def counted(*arguments, **options):
        flying.add(asyncio.current_task())
        most.append(len(flying))
        try:
            return await download(*arguments, **options)
        finally:
            flying.remove(asyncio.current_task())

    monkeypatch.setattr(searching, "download", counted)
    await asyncio.gather(*(search("wikipedia") for _ in range(8)))
    assert max(most) == 3
    assert site.requests[-1].headers.get_all("User-Agent") == ["Zygote/0.1 (ops@example.com)"]
    await search("searxng")
    assert "ops@" not in site.requests[-1].headers["User-Agent"]


async def test_a_service_is_behind_the_guard(hidden):
    with pytest.raises(Refusal) as refusal:
        await searching.search(Target("near", "searxng", hidden.url, admit=Guard(())), "tide")
    assert (refusal.value.code, hidden.dialled) == ("target_blocked", 0)


def test_a_cell_searches_with_its_payers_services_and_else_wikipedia(new_cast, site, hidden):
    site.pages |= {"/w/api.php": wikipedia, "/search": searxng}
    hidden.pages[PATHS["brave"]] = brave
    ada, bob = new_cast().holding("browser_search"), new_cast().holding("browser_search")
    first = ada.user.create("connections/", name="brave", kind="brave", url=hidden.url, api_key=KEY)
    second = ada.user.create("connections/", name="mine", kind="searxng", url=site.url + "/search")

    def told(cast):
        return cast.make(call("browser_search", query="tide"))[0]

    assert "Results from Wikipedia" in (result := told(bob)) and f"{site.url}/wiki/Tide_3\n" in result
    assert "Results from Brave Search" in (result := told(ada)) and "Tide 0 (2025-03-01)" in result
    ada.user.patch(f"connections/{first['id']}/", api_key="a-wrong-key")
    assert "Brave Search failed" in (result := told(ada)) and "Results from SearXNG" in result
    ada.user.patch(f"connections/{second['id']}/", enabled=False)
    assert "Results" not in told(ada)  # a query meant for her service does not go to Wikipedia
    everything = str(ada.user.read(ada.path + "export/"))
    assert "Brave Search failed" in everything and KEY not in everything and "a-wrong-key" not in everything


def test_on_the_first_day_stem_has_a_researcher_find_read_and_cite(cast, site, model):
    site.pages |= {"/w/api.php": wikipedia, "/wiki/Tide_0": page(article("It rises eleven metres at Quillhaven."))}

    def script(request):
        if "spawn" in request.tools:
            task = call("spawn", phenotype="researcher", task="How high is the tide?")
            return calls(task) if not request.turn else reply(re.search(r"\[\[web.*?]]", request.last)[0])
        assert {"browser_search", "browser_fetch", "search_knowledge"} <= set(request.tools)
        if request.turn == 0:
            return calls(call("browser_search", query="tide"))
        if request.turn == 1:
            return calls(call("browser_fetch", url=re.search(r"http\S+", request.last)[0]))
        return reply(f'[[{re.search(r"Stored as ([^,]+)", request.last)[1]}: "rises eleven metres"]]')

    model.script = script
    cast.organism = cast.user.create("organisms/", name="x", settings=cast.settings)
    cast.answer("Find out about tides.")
    checked = [each for event in cast.events("citations") for each in event["data"]["citations"]]
    assert checked and all(each["found"] for each in checked)
