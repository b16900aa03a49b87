from playwright.sync_api import expect

from tests.genome.conftest import mind
from tests.support.browser import follow, sign_in, violations

MARKUP = "<img src=x onerror=alert(1)>"


def press(page, name, role="button"):
    follow(page.get_by_role(role, name=name, exact=role == "button"))


def errors_of(page, field):
    return page.locator(f"#id_{field}_error")


def test_search_customise_edit_restore_and_delete(served, page):
    user = served.user()
    sign_in(page, user)
    page.goto(served.url + "/library/")
    assert violations(page) == []
    page.get_by_label("Search phenotypes").fill("zebra")
    expect(page.get_by_text("No phenotype matches")).to_be_visible()
    page.get_by_label("Search phenotypes").fill("serious flaws")
    expect(page.locator("a.phenotype")).to_have_count(1)
    press(page, "critic", "link")
    assert violations(page) == []

    press(page, "Customise", "link")
    page.get_by_label("System prompt").fill(f"Be blunt. {MARKUP}")
    page.get_by_label("Boot energy").fill("-5")
    page.get_by_label("Other fields").fill("max_token: 5000")
    page.get_by_label("request_energy").check()
    press(page, "Save")
    expect(errors_of(page, "min_boot_energy")).to_contain_text("greater than or equal to 0")
    expect(errors_of(page, "more")).to_contain_text("Did you mean max_tokens?")
    assert violations(page) == []
    page.get_by_label("Other fields").fill("max_tokens: 5000")
    page.get_by_label("Boot energy").fill("40")
    with page.expect_navigation():
        page.get_by_label("Boot energy").press("Enter")
    expect(page.locator(".as-typed")).to_have_text(f"Be blunt. {MARKUP}")
    saved = user.read("phenotypes/critic/")
    assert (saved["origin"], saved["tools"], saved["max_tokens"]) == ("owner", ["request_energy"], 5000)

    press(page, "Edit", "link")
    page.get_by_label("Model", exact=True).fill("big")
    press(page, "Edit as YAML")
    page.fill("#id_yaml", page.input_value("#id_yaml").replace("blunt", "gentle"))
    page.get_by_label("Note for the history").fill("Softer")
    assert violations(page) == []
    press(page, "Save")
    press(page, "History", "link")
    newest = page.locator("section", has_text="Softer")
    expect(newest.locator(".add")).to_contain_text(["model: big", "gentle"])
    expect(newest.locator("mark")).to_have_text(["blunt.", "gentle."])
    assert violations(page) == []
    press(page, "Restore version 1")
    assert user.read("phenotypes/critic/").items() >= {"version": 3, "model": None}.items()

    page.get_by_role("button", name="Delete this phenotype").click()
    press(page, "Delete")
    assert user.read("phenotypes/critic/")["origin"] == "builtin"
    assert page.problems == []


def test_a_phenotype_is_exported_and_imported_for_a_team_on_a_phone(served, new_page):
    user, page = served.user(), new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
    team = user.create("teams/", name="Night shift")
    sign_in(page, user)
    page.goto(served.url + "/library/phenotypes/dialectic_stem/")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.goto(served.url + "/library/")
    press(page, "Night shift", "link")
    press(page, "Import", "link")
    page.get_by_label("Or paste YAML").fill("flow:\n\tphases: []")
    press(page, "Import")
    expect(errors_of(page, "yaml")).to_contain_text("Line 2: it is indented with a tab")
    assert violations(page) == []
    page.get_by_label("Or paste YAML").fill("")
    page.get_by_label("YAML file").set_input_files(download.value.path())
    press(page, "Import")
    expect(page.locator("section", has_text="The team's")).to_contain_text("dialectic_stem")
    assert user.read("phenotypes/dialectic_stem/", team=team["id"])["origin"] == "team"
    assert violations(page) == [] and page.problems == []


def test_the_admin_edits_site_wide_phenotypes_and_tool_profiles(served, page):
    user = served.user()
    sign_in(page, served.user(admin=True))
    page.goto(served.url + "/admin/genome/toolprofile/add/")
    page.fill("#id_name", "tracker")
    page.fill("#id_tools", "jira__search\nspawn")
    press(page, "Save")
    expect(errors_of(page, "tools")).to_contain_text("spawn is bootstrap")
    page.fill("#id_tools", "jira__search")
    press(page, "Save")

    page.goto(served.url + "/admin/genome/phenotype/add/")
    for field, value in mind("Site Triager").items():
        page.fill(f"#id_{field}", value)
    page.get_by_label("tracker").check()
    press(page, "Save")
    expect(errors_of(page, "name")).to_contain_text("such as site_triager")
    page.fill("#id_name", "site_triager")
    press(page, "Save and continue editing")
    page.fill("#id_system_prompt", MARKUP)
    press(page, "Save and continue editing")
    expect(page.locator(".diff .add")).to_contain_text(MARKUP)
    assert violations(page) == []
    seen = user.read("phenotypes/site_triager/")
    assert (seen["origin"], seen["version"], seen["tool_profiles"]) == ("site", 2, ["tracker"])

    press(page, "Delete")
    with page.expect_navigation():
        page.locator("#content [type=submit]").click()
    assert user.get("phenotypes/site_triager/").status_code == 404
    assert page.problems == []
