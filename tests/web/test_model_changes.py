"""The pages name what uses a model, and show when another one did the work."""

from playwright.sync_api import expect

from tests.support.browser import follow, violations
from tests.web.stories import send, watch


def test_removing_a_model_names_its_users_and_the_chat_shows_the_fallback(tab, ada, model):
    cheap = ada.use(model, "cheap", default=False)
    ada.create("phenotypes/", name="clerk", description="Files.", system_prompt="File it.", model="cheap")
    organism = ada.create("organisms/", name="Tides", model="cheap")
    provider = next(row for row in ada.list("providers/") if row["name"] == "cheap")
    for path in (f"/providers/{provider['id']}/", f"/models/{cheap['id']}/"):
        tab.goto(ada.url + path)
        expect(tab.locator("#references li")).to_have_text(["Organism: Tides", "Phenotype: clerk"])
        assert violations(tab) == []
    tab.get_by_role("button", name="Remove this model").click()
    dialog = tab.get_by_role("dialog", name="Confirm")
    expect(dialog).to_contain_text("It is used by the organism “Tides”, the phenotype “clerk”.")
    follow(dialog.get_by_role("button", name="Remove"))

    watch(tab, ada, organism)
    send(tab, "Hello")
    notice = tab.locator(".exchange .notice")
    expect(notice).to_have_text("Another model. scripted was used in place of cheap.")
    watch(tab, ada, organism)
    expect(notice).to_have_text("Another model. scripted was used in place of cheap.")
    assert violations(tab) == []


def test_the_editor_warns_of_an_unknown_model(tab, ada):
    phenotype = ada.create("phenotypes/", name="clerk", description="Files.", system_prompt="File it.", model="gone")
    tab.goto(f"{ada.url}/library/phenotypes/{phenotype['id']}/edit/")
    follow(tab.get_by_role("button", name="Save"))
    expect(tab.locator(".notice.warning")).to_contain_text("clerk has model='gone', and you have no model")
