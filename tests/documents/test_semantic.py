"""With the extra `semantic` and its real model, which the first run downloads."""

import pytest

from organisms.actions import put_artifact
from organisms.documents import search as searching
from organisms.documents import tasks
from organisms.documents.models import Embedding
from organisms.documents.search import embedding, index
from tests.documents.uploading import add

NOTES = {
    "clinic": "The physician sees patients each morning and prescribes medicine.",
    "harbour": "Vessels unload their freight at the quay, under code XK-4471.",
    "kitchen": "Knead the dough, let it rise, and put it in a hot oven.",
    "chinese": "灯塔看守人在春天退休了。",
}


@pytest.fixture
def search(owner, organism, path, monkeypatch):
    monkeypatch.setattr(tasks, "HAS_SEMANTIC", True)
    assert embedding.embedder.is_ready(100), "the model could not be downloaded"
    for slug, text in NOTES.items():
        put_artifact(owner.user, organism, slug, text)
    return lambda query: [hit["slug"] for hit in owner.list(f"{path}search/?q={query}")]


def test_meaning_finds_what_words_miss_and_words_still_count(search):
    assert search("where can I see a doctor")[0] == "clinic"
    assert search("baking bread") == ["kitchen"]
    assert search("ships and cargo")[0] == search("XK-4471")[0] == "harbour"
    assert search("quantum chromodynamics") == search("数据库") == []


def test_a_job_embeds_a_long_document_once(owner, organism, search, monkeypatch):
    sections = "".join(f"# Day {day}\n\nThe wind was light and nothing else happened.\n\n" for day in range(100))
    slug = add(owner, organism, "log.md", sections + "# Last day\n\nA kitten and a puppy came aboard with the cook.")[
        "slug"
    ]
    assert search("kitten")[0] == slug and slug not in search("young pets")

    while searching.embed_more(organism.pk):
        pass
    stored = Embedding.objects.count()
    monkeypatch.setattr(index, "_indexes", type(index._indexes)())  # as in another process
    assert search("young pets")[0] == slug and Embedding.objects.count() == stored


def test_without_its_model_a_search_goes_by_words(search, monkeypatch, caplog):
    monkeypatch.setattr(embedding, "MODEL", "no-such-model")
    monkeypatch.setattr(searching, "embedder", embedding.Embedder())
    assert (search("doctor"), search("physician")) == ([], ["clinic"])
    assert "words alone" in caplog.text
