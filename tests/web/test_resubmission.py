"""Double clicks and lost responses, in a browser."""

import re

from playwright.sync_api import expect

from tests.support.browser import follow, settle
from tests.web.stories import send, watch

ORGANISM_URL = re.compile(r"/organisms/[0-9a-f-]{36}/")


def drop_next_response(page, url):
    """The server handles the next POST to `url`, and the browser gets a network error."""

    def drop_response(route):
        route.fetch(max_redirects=0)
        route.abort()

    settle(page)
    page.route(url, drop_response, times=1)


def wait_for_network_error(page):
    expect(page.locator("#toasts")).to_contain_text("cannot be reached")
    settle(page)


def test_a_double_click_on_an_example_starts_one_run(tab, ada):
    tab.goto(ada.url + "/start/prompt/")
    tab.get_by_role("button", name="Hold a contest").dblclick(delay=30)
    expect(tab).to_have_url(ORGANISM_URL)
    [organism] = ada.list("organisms/")
    assert len(ada.list(f"organisms/{organism['id']}/prompts/")) == 1


def test_a_goal_that_is_sent_again_after_a_lost_response_starts_one_run(tab, ada):
    tab.goto(ada.url + "/organisms/")
    drop_next_response(tab, "**/organisms/")
    send(tab, "Why two tides?")
    wait_for_network_error(tab)
    [organism] = ada.list("organisms/")

    send(tab, "Why two tides?")

    expect(tab).to_have_url(re.compile(organism["id"]))
    assert len(ada.list("organisms/")) == len(ada.list(f"organisms/{organism['id']}/prompts/")) == 1


def test_a_token_whose_response_was_lost_is_shown_on_the_retry(tab, ada):
    initial_count = len(ada.list("tokens/"))
    tab.goto(ada.url + "/tokens/")
    drop_next_response(tab, "**/tokens/")
    tab.get_by_label("What is it for?").fill("Laptop")
    tab.keyboard.press("Enter")
    wait_for_network_error(tab)

    tab.keyboard.press("Enter")

    expect(tab.locator(".secret code")).to_contain_text("zyg_")
    assert len(ada.list("tokens/")) == initial_count + 1


def test_a_request_can_be_repeated_after_its_response(tab, ada, organism):
    tab.goto(f"{ada.url}/organisms/{organism['id']}/settings/")
    for _ in range(2):
        tab.get_by_label("Approve a tool beforehand").fill("browser_fetch")
        tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Withdraw").click()
        expect(tab.get_by_role("button", name="Withdraw")).to_have_count(0)


def test_the_second_click_of_a_double_click_does_not_submit_a_swapped_form(tab, ada):
    tab.goto(ada.url + "/invitations/")
    settle(tab)
    requests = []
    tab.on("request", lambda request: requests.append(request.method))
    button = tab.locator("form:has([value=invitation]) button")
    button.dispatch_event("click", {"detail": 1})
    expect(tab.locator(".secret code")).to_be_visible()
    button.dispatch_event("click", {"detail": 2})
    settle(tab)
    assert requests.count("POST") == 1


def test_a_fork_that_is_retried_after_a_lost_response_is_made_once(tab, ada, organism):
    ada.ask(organism, "Why two tides?")
    watch(tab, ada, organism)
    drop_next_response(tab, "**/fork/")
    tab.get_by_role("button", name="Fork").click()
    wait_for_network_error(tab)

    follow(tab.get_by_role("button", name="Fork"))

    assert len(ada.list("organisms/")) == 2 and organism["id"] not in tab.url
