"""From a server that has just started to a first answer, and the ways in for everyone else."""

import re

import pytest
from playwright.sync_api import expect

from tests.accounts.servers import identity_provider
from tests.support.browser import sign_in, violations
from tests.support.served import PASSWORD
from tests.web.stories import census, team


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()


def invitation(page, site):
    page.goto(site.url + "/invitations/")
    page.locator("main form button.primary").click()
    return page.locator(".secret code").inner_text()


def test_first_run(product, page, model):
    model.script = team()
    product.serve()
    page.goto(re.search(r"http\S+/welcome/\S+/", product.log)[0])
    assert violations(page) == []
    page.get_by_label("Username").fill("ada")
    for label in ("Password", "Password again"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    press(page, "Create account")

    page.get_by_text("OpenRouter, vLLM and others").click()
    page.fill("[name=api_key]", "test-key")
    page.fill("[name=base_url]", model.url.replace("/v1", "/wrong"))
    page.get_by_role("button", name="Test and continue").click()
    expect(page.locator("#faults")).to_contain_text("The test failed")
    assert violations(page) == []
    page.fill("[name=base_url]", model.url)
    press(page, "Test and continue")

    expect(page.get_by_role("radio", name="scripted")).to_be_checked()
    assert violations(page) == []
    press(page, "Continue")
    assert violations(page) == []
    press(page, "Weigh a decision")
    expect(page.locator(".answer")).to_contain_text("Two tides")
    expect(census(page)).to_have_text(["1 idle", "2 ended"])
    assert model.requests[0].headers["Authorization"] == "Bearer test-key"
    assert page.problems == []


@pytest.fixture
def provider():
    with identity_provider("zygote", "the-secret") as server:
        yield server


def test_single_sign_on_admits_the_invited_and_the_connected_and_nobody_else(new_product, provider, new_page):
    site = new_product(
        ZYGOTE_OIDC_URL=provider.url,
        ZYGOTE_OIDC_CLIENT_ID="zygote",
        ZYGOTE_OIDC_SECRET="the-secret",
        ZYGOTE_OIDC_NAME="Acme",
    )
    site.serve("--no-runner")
    admin, admins = site.user("root", admin=True), new_page()
    sign_in(admins, admin)

    def arrive(sub, name, at="/", button="Continue with Acme"):
        provider.person = {"sub": sub, "preferred_username": name, "email": f"{name}@example.org"}
        page = new_page()
        page.goto(at if "://" in at else site.url + at)
        press(page, button)
        assert page.problems == []
        return page

    def name_on(page):
        return page.locator(".topbar summary").all_inner_texts()

    assert name_on(arrive("1", "grace")) == []
    assert name_on(arrive("2", "root")) == []
    link = invitation(admins, site)
    assert name_on(arrive("1", "grace", link, "Join with Acme")) == ["grace"]
    assert name_on(arrive("1", "renamed")) == ["grace"]
    assert new_page().goto(link).status == 404

    # A newcomer whose name is taken gets another, and never the account.
    assert name_on(arrive("3", "root", invitation(admins, site), "Join with Acme")) not in ([], ["root"])

    provider.person = {"sub": "2"}
    admins.goto(site.url + "/accounts/password/")
    press(admins, "Connect Acme")
    assert name_on(arrive("2", "whoever")) == ["root"]

    provider.issuer += "/another"
    assert name_on(arrive("2", "root")) == []

    provider.shutdown()
    provider.server_close()
    expect(arrive("1", "grace").get_by_role("heading")).to_contain_text("sign", ignore_case=True)
    assert "Traceback" not in site.log


def test_an_edit_in_the_admin_reaches_the_next_cell_and_no_page_there_shows_a_key(tab, ada, model):
    tab.goto(ada.url + "/admin/genome/phenotype/add/")
    name = f"greeter_{ada.username[-8:]}"
    for field, value in {"name": name, "description": "Greets.", "system_prompt": "Say HELLO."}.items():
        tab.fill(f"#id_{field}", value)
    press(tab, "Save and continue editing")
    ada.ask(ada.create("organisms/", name="One", root=name), "Hi")
    tab.fill("#id_system_prompt", "Say GOODBYE.")
    press(tab, "Save and continue editing")
    ada.ask(ada.create("organisms/", name="Two", root=name), "Hi")
    assert ["GOODBYE" in request.system for request in model.requests] == [False, True]
    press(tab, "Delete")
    with tab.expect_navigation():
        tab.locator("#content [type=submit]").click()

    tab.goto(ada.url + "/admin/")
    for address in tab.locator("#content-main th a").evaluate_all("links => links.map(link => link.href)"):
        assert tab.goto(address).status == 200
        pages = [tab.content()]
        if (first := tab.locator("#result_list tbody th a").first).count():
            assert tab.goto(first.evaluate("link => link.href")).status == 200
            pages.append(tab.content())
        assert not re.search("test-key|gAAAAA", "".join(pages)), address


def test_the_api_page_lists_the_operations_under_the_policy(tab, ada):
    tab.goto(ada.url + "/api/v1/docs/")
    expect(tab.get_by_text("Send prompt", exact=True)).to_be_visible()
