import subprocess

import httpx

from tests.support.browser import follow, sign_in, violations
from tests.support.processes import wait_for

MAKE_DUE = """
from datetime import timedelta
from django.utils import timezone
from organisms.triggers.models import Trigger
Trigger.objects.update(next_at=timezone.now() - timedelta(days=3))
"""
RACER = """
from organisms.triggers.firing import fire_due
print("ready", flush=True)
input()
fire_due()
"""


def test_a_schedule_fires_once_however_many_processes_run(migrated_product, backing, model):
    with migrated_product(**backing()) as product:
        server, user = product.serve(), product.user(admin=True)
        user.use(model)
        organisms = [user.create("organisms/", name="x") for _ in range(12)]
        paths = [f"organisms/{organism['id']}/" for organism in organisms]
        triggers = [user.create(path + "triggers/", kind="schedule", text="Go.", cron="0 0 29 2 *") for path in paths]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        racers = [product.start("shell", "--no-imports", "-c", RACER, **pipes) for _ in range(3)]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 3
        product.stop(server)
        product.run("shell", "--no-imports", "-c", MAKE_DUE)

        for racer in racers:
            print(file=racer.stdin, flush=True)
        assert [racer.wait() for racer in racers] == [0] * 3
        product.serve()

        for path, trigger in zip(paths, triggers, strict=True):
            (prompt,) = user.list(path + "prompts/")
            assert user.finish(prompt)["answer"] == "Done."
            assert user.read(f"triggers/{trigger['id']}/")["note"] == ""
        assert "Traceback" not in product.log


def test_a_person_sets_up_a_webhook_and_a_schedule(served, model, new_page):
    user, page = served.user(admin=True), new_page(timezone_id="Europe/Berlin")
    user.use(model)
    organism = user.create("organisms/", name="Night watch")
    sign_in(page, user)
    page.goto(f"{served.url}/organisms/{organism['id']}/")
    page.get_by_role("link", name="Triggers").click()

    follow(page.get_by_role("link", name="New schedule"))
    page.get_by_label("Prompt", exact=True).fill("Report <b>now</b>.")
    page.get_by_label("When").fill("0 25 * * *")
    follow(page.get_by_role("button", name="Create schedule"))
    assert "Bad hour" in page.locator(".errors").inner_text() and violations(page) == []
    page.get_by_label("When").fill("30 7 29 2 *")
    follow(page.get_by_role("button", name="Create schedule"))
    assert all(text in page.locator("main").inner_text() for text in ("07:30", "Europe/Berlin", "<b>now</b>"))

    page.get_by_role("link", name="New webhook").click()
    follow(page.get_by_role("button", name="Create webhook"))
    secret = page.locator("#secret").inner_text()
    assert violations(page) == [] and page.problems == []
    page.reload()
    assert secret not in page.content()

    path = f"organisms/{organism['id']}/"
    _, webhook = user.list(path + "triggers/")
    for text in ("First", "Second"):
        httpx.post(webhook["url"], content=text, params={"secret": secret}, trust_env=False).raise_for_status()
    wait_for(lambda: [each["status"] for each in user.list(path + "prompts/")] == ["done"] * 2, "both prompts", 60)
