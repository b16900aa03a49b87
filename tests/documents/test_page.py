"""In Chromium: from dropping a file to the passage that an answer cites."""

# ruff: noqa: F811

import base64
import re

from playwright.sync_api import expect

from tests.documents.samples import SCAN, SHIPS, pdf, prose, workbook
from tests.documents.uploading import send as upload
from tests.documents.uploading import settled
from tests.support.browser import violations
from tests.support.scripted import call, calls, reply
from tests.web.conftest import ada, organism, tab  # noqa: F401
from tests.web.stories import send, watch

REPORT = pdf("Calm seas all winter.", "\n".join(prose(40, 12)), "The spring tide at Quillhaven rises\neleven metres.")
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, data] of Object.entries(files)) {
        dataTransfer.items.add(new File([Uint8Array.from(atob(data), (each) => each.charCodeAt(0))], name));
    }
    for (const type of ["dragenter", "dragover", "drop"]) {
        const event = new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true });
        document.querySelector("textarea").dispatchEvent(event);
    }
}"""


def drop(page, files):
    page.evaluate(DROP, {name: base64.b64encode(data).decode() for name, data in files.items()})


def researcher(request):
    """Cites only what its searches gave it, and one thing that it made up."""
    if not request.results:
        return calls(call("search_knowledge", query="spring tide"), call("search_knowledge", query="molybdenum"))
    tide, cargo = request.results
    slugs = [re.search(r"(?m)^\[([\w.-]+)", result)[1] for result in (tide, cargo)]
    quotes = [" ".join(re.search(r"rises\s+\w+ metres", tide)[0].split()), re.search(r"Petrel.*\d", cargo)[0]]
    return reply(
        f'The tide is high [[{slugs[0]}: "{quotes[0]}"]] and the Petrel is laden [[{slugs[1]}: "{quotes[1]}"]]. '
        f'It never storms [[{slugs[0]}: "No storm was ever seen"]] [[web.invented: "Always calm"]].'
    )


def test_a_pdf_and_a_spreadsheet_are_dropped_and_an_answer_leads_back_to_them(tab, ada, organism, model, tmp_path):
    model.script = researcher
    watch(tab, ada, organism)
    drop(tab, {"Tide report.pdf": REPORT, "ships.xlsx": workbook(Ships=SHIPS), "scan.pdf": pdf(SCAN)})
    send(tab, "How high is the tide, and what does the Petrel carry?")  # at once, before any has arrived

    found, missing = tab.locator(".answer .citation.found"), tab.locator(".answer .citation.missing")
    expect(found).to_have_text(["Tide report.pdfp. 3", "ships.xlsx"])
    expect(missing).to_have_text(["Tide report.pdfquote not found", "web.inventednot found"])
    expect(tab.locator(".unfounded")).to_contain_text("2 citations could not be found")
    expect(tab.locator("#tray li")).to_have_text([re.compile("scan.pdf.*OCR")])

    found.first.click()
    expect(tab.locator(".reader mark")).to_have_text("rises\neleven metres")
    expect(tab.locator(".reader mark")).to_be_in_viewport()
    expect(tab.locator(".reader .place")).to_have_text("page 3")
    assert violations(tab) == []

    with tab.expect_download() as saved:
        tab.evaluate("address => { location.href = address; }", f"/organisms/{organism['id']}/replay/")
    saved.value.save_as(tmp_path / "replay.html")
    for address in (tab.url.split("#")[0], (tmp_path / "replay.html").as_uri()):
        tab.goto(address)
        expect(missing).to_have_count(2)
        found.last.click()
        expect(tab.locator(".reader mark")).to_have_text("Petrel | molybdenum | 420")


def test_a_long_document_is_searched_opened_in_parts_and_removed(tab, ada, organism):
    rows = "".join(f"🚢 ship{number},<b>cargo{number}</b>\n" for number in range(20_000))
    settled(ada, organism, upload(ada, organism, "<i>fleet.csv", f"ship,cargo\n{rows}".encode()))
    watch(tab, ada, organism)
    tab.get_by_role("tab", name="Documents").click()
    tab.get_by_role("searchbox", name="Search").fill("cargo15000")
    expect(tab.locator(".passages li").first).to_contain_text("<b>cargo15000</b>")
    assert violations(tab) == []

    tab.locator(".passages button").first.click()
    expect(tab.locator(".reader mark")).to_contain_text("ship15000")
    tab.get_by_label("Later part").click()
    expect(tab.locator(".reader-head")).to_contain_text("Part 10 of 12")
    tab.get_by_role("button", name="Formatted").click()
    expect(tab.locator(".reader th")).to_have_text(["ship", "cargo"])

    tab.locator("#tray").get_by_label("Remove <i>fleet.csv").click()
    tab.get_by_role("button", name="Remove", exact=True).click()
    expect(tab.get_by_text("The blackboard is empty")).to_be_visible()
    expect(tab.locator("#tray li")).to_have_count(0)


def test_a_prompt_is_kept_back_if_its_file_does_not_arrive(tab, ada, organism):
    watch(tab, ada, organism)
    held = []
    tab.route("**/documents/", lambda route: held.append(route))
    with tab.expect_request("**/documents/"):
        tab.locator(".attach-input").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"Words"})
    send(tab, "Sum it up.")
    expect(tab.get_by_text("It will be sent once the files have arrived.")).to_be_visible()
    held[0].abort()

    expect(tab.locator("#tray")).to_contain_text("It did not arrive")
    expect(tab.get_by_role("textbox", name="Prompt")).to_have_value("Sum it up.")
    assert ada.list(f"organisms/{organism['id']}/prompts/") == []


def test_a_file_dropped_on_the_home_page_starts_an_organism(tab, ada):
    tab.goto(ada.url + "/organisms/")
    tab.locator("textarea").fill("Sum it up.")
    drop(tab, {"notes.txt": b"Words"})
    expect(tab.locator("#tray [data-status=ready]")).to_contain_text("notes.txt")
    expect(tab.get_by_role("textbox", name="Prompt")).to_have_value("Sum it up.")
