import json
import signal
import threading
import zipfile

from tests.lab.players import sums
from tests.site.conftest import delegating, sql
from tests.support.processes import wait_for
from tests.support.scripted import Reply
from tests.support.served import Client, Product

# Puts a row of awkward values in every table that has none, so that a new app's tables are covered by themselves.
FILL = r"""
import datetime, uuid
from django.apps import apps

SAMPLES = {
    "JSONField": {"z": [None, 1.5, 2**62], "a": "tab\t\\N \"é\" \U0001f9ec"}, "BinaryField": bytes(range(256)),
    "TextField": "two\r\nlines\t\\N \U0001f9ec", "CharField": "é", "SlugField": "s", "BooleanField": True,
    "FloatField": 0.1 + 0.2, "UUIDField": uuid.uuid4(), "DurationField": datetime.timedelta(1, 2, 3),
    "DateTimeField": datetime.datetime(2099, 2, 3, 4, 5, 6, 789012, datetime.UTC), "DateField": datetime.date.max,
}

def some(model):
    if not model._base_manager.exists():
        values = {
            field.name: some(field.related_model) if field.is_relation else SAMPLES.get(field.get_internal_type(), 7)
            for field in model._meta.concrete_fields
            if field is not model._meta.auto_field and not (field.is_relation and field.null)
        }
        model._base_manager.bulk_create([model(**values)])
    return model._base_manager.first()

for model in apps.get_models(include_auto_created=True):
    if model.__name__ != "Runner":
        some(model)
"""
# Read by the ORM, and so not in the way that a backup reads.
DUMP = """
import json
from django.apps import apps
print(json.dumps({
    model._meta.db_table: sorted(json.dumps(row, default=str, sort_keys=True) for row in model._base_manager.values())
    for model in apps.get_models(include_auto_created=True) if model.__name__ != "Runner"
}))
"""


def dump(product, before="", **env):
    return json.loads(product.run("shell", "--no-imports", "-c", before + DUMP, **env).stdout)


def refusal(product, *arguments, **env):
    done = product.run(*arguments, check=False, **env)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def test_every_table_is_the_same_after_a_move_to_postgres_and_a_restore_to_sqlite(operator, model, postgres, tmp_path):
    model.script = delegating()
    operator.run("ask", "How many planets? \N{DNA DOUBLE HELIX}")
    before = dump(operator, FILL)
    tables = sql(operator, "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    assert tables - before.keys() == {"accounts_cache", "cells_runner", "django_migrations"}
    assert all(before.values())

    operator.env["DATABASE_URL"] = postgres.new_database()
    operator.run("movedb")
    assert dump(operator) == before
    assert "not empty" in refusal(operator, "movedb")

    operator.run("backup", tmp_path / "all.zip")
    with Product(tmp_path / "restored") as restored:
        restored.run("restore", tmp_path / "all.zip")
        assert dump(restored) == before
        assert sql(restored, "SELECT rowid FROM fossil_words WHERE fossil_words MATCH 'planet*'")
    operator.run("adduser", "newcomer")  # New rows get ids after the old.


def test_a_backup_taken_during_a_prompt_finishes_it_elsewhere_with_the_same_keys(product, model, postgres, tmp_path):
    go = threading.Event()
    model.script = delegating(lambda request: Reply("Eight.", until=go))
    (product.home / "config.yaml").write_text("max_turns: 77\n")
    (product.home / "phenotypes").mkdir()
    (product.home / "phenotypes/own.yaml").write_text("name: own\ndescription: Ours.\nsystem_prompt: Be ours.\n")
    ada = product.user(admin=True)
    product.serve()
    ada.use(model)
    prompt = ada.send(ada.create("organisms/", name="Busy"), "How many planets?")
    wait_for(lambda: model.received == 2)
    file = tmp_path / "busy.zip"
    product.run("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    assert "still running" in refusal(product, "movedb", DATABASE_URL=postgres.new_database())
    product.stop(product.server, signal.SIGKILL)
    go.set()

    with Product(tmp_path / "other", DATABASE_URL=postgres.new_database()) as other:
        (other.home / "config.yaml").write_text("max_turns: 5\n")
        assert "config.yaml that was there is now" in other.run("restore", file).stdout
        other.serve()
        other.clients.append(moved := Client(other.url, ada.username, ada.token))
        assert "Eight." in moved.finish(prompt)["answer"]
        assert moved.create("organisms/", name="New", root="own")["settings"]["max_turns"] == 77
    assert model.requests[-1].headers["Authorization"] == "Bearer test-key"
    assert model.received == 5, "only the call in flight is made again"


def changed(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name, content in change({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, content)
    return target


def test_nothing_is_overwritten_and_a_bad_file_loads_nothing(new_product, tmp_path):
    old, new, good = new_product(ZYGOTE_SECRET_KEY="kept elsewhere " * 4), new_product(), tmp_path / "good.zip"
    old.run("adduser", "ada")
    old.run("backup", good)
    assert "exists" in refusal(old, "backup", good)
    assert "not empty" in refusal(old, "restore", good)

    (tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-200])
    assert "damaged" in refusal(new, "restore", tmp_path / "cut.zip")
    last = "tables/organisms_prompt.jsonl"
    torn = changed(good, tmp_path / "torn.zip", lambda files: files | {last: files[last] + b"[1,"})
    assert "damaged" in refusal(new, "restore", torn)
    later = changed(
        good,
        tmp_path / "later.zip",
        lambda files: files | {"manifest.json": files["manifest.json"].replace(b"0001_initial", b"0099_later")},
    )
    assert "later Zygote" in refusal(new, "restore", later)

    stray = changed(good, tmp_path / "stray.zip", lambda files: files | {"home/tools/../../stray": b"x"})
    assert "until ZYGOTE_SECRET_KEY is what it was" in new.run("restore", stray).stdout
    assert not (new.folder / "stray").exists()


def test_a_backup_from_before_an_upgrade_is_migrated(product, tmp_path):
    product.run("adduser", "ada")
    product.run("migrate", "exports", "zero")
    product.run("backup", tmp_path / "old.zip")
    with Product(tmp_path / "upgraded") as upgraded:
        upgraded.run("restore", tmp_path / "old.zip")
        tables = dump(upgraded)
    assert (len(tables["accounts_user"]), tables["exports_export"]) == (1, [])


def test_a_trial_in_the_first_database_keeps_its_runs(product, model):
    server = product.serve()
    user = product.user(admin=True)
    user.use(model)
    trial = user.create("trials/", tasks=sums(3), variants=[{"root": "writer"}], max_cost_usd=1)
    wait_for(lambda: user.read(f"trials/{trial['id']}/")["finished_at"], "the trial")
    server.terminate()
    server.wait(60)
    before = dump(product)

    for app in ("lab", "fossils", "cells", "organisms"):
        product.run("migrate", app, "0001")
    product.run("migrate")

    after = dump(product)
    assert len(after["lab_run"]) == 6  # a single cell takes each task too
    assert [after[table] for table in before if table.startswith("lab_")] == [
        rows for table, rows in before.items() if table.startswith("lab_")
    ]
