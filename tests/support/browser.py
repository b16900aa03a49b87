"""The system's Chromium, driven by Playwright's sync API, and axe.

def test_page(served, page):                        # a plain def; `new_page(**context_options)` opens more
    sign_in(page, served.user())
    page.goto(served.url + "/teams/")
    follow(page.get_by_role("link", name="Trials"))  # a bare click does not wait for the next page's scripts
    assert violations(page) == []                   # axe
    assert page.problems == []                      # uncaught errors, and whatever the CSP blocked
"""

import asyncio
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import program

MAC_FOLDERS = ["/Applications/Chromium.app/Contents/MacOS", "/Applications/Google Chrome.app/Contents/MacOS"]
NAMES = ["chromium", "chromium-browser", "google-chrome", "Chromium", "Google Chrome"]
END_TRANSITIONS = """async () => {
    await document.fonts.ready;
    for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
}"""

expect.set_options(timeout=30_000)


class Chromium:
    """Playwright marks its loop as this thread's running one, which would break every async test after it.

    So the mark is there only inside `driving()`.
    """

    def __enter__(self):
        path = program(*NAMES, package="chromium", folders=MAC_FOLDERS)
        self.playwright = sync_playwright().start()
        self.loop = asyncio.get_running_loop()
        with self.driving():
            self.browser = self.playwright.chromium.launch(executable_path=path, args=["--no-proxy-server"])
        return self

    def __exit__(self, *exception):
        with self.driving():
            self.browser.close()
            self.playwright.stop()

    @contextmanager
    def driving(self):
        asyncio._set_running_loop(self.loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(None)

    def new_page(self, **options):
        """A page with cookies of its own."""
        page = self.browser.new_context(**options).new_page()
        page.problems = []
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and page.problems.append(line.text))
        return page


def sign_in(page, user):
    """Through the form that a signed-out visitor is sent to."""
    page.goto(user.url)
    page.fill("[name=login]", user.username)
    page.fill("[name=password]", user.password)
    with page.expect_navigation():
        page.press("[name=password]", "Enter")


def settle(page):
    """Until the page's scripts have run and htmx has no request under way."""
    page.wait_for_load_state()
    page.evaluate("() => new Promise((resolve) => setTimeout(resolve))")  # htmx starts on a timer
    expect(page.locator(".htmx-request")).to_have_count(0)


def follow(control):
    """Clicks a link or button that leads to another page, and waits until that has loaded."""
    settle(control.page)  # htmx's first swap rewrites the history, which would pass for the navigation
    with control.page.expect_navigation():
        control.click()


def violations(page):
    """Of the page at rest: a button that is busy or changing colour has too little contrast."""
    settle(page)
    page.evaluate(END_TRANSITIONS)
    found = Axe().run(page, options={"preload": False}).response["violations"]
    return [f"{rule['id']}: {rule['help']}: {node['html']}" for rule in found for node in rule["nodes"]]
