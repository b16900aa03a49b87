import random
from urllib.parse import quote

import bm25s
import numpy as np
import pytest

from organisms.actions import create_organism, put_artifact
from organisms.documents.passages import LONGEST_ROW, Outline
from organisms.documents.search import bm25, index
from organisms.documents.search.terms import words
from organisms.log import changing
from organisms.models import Artifact
from tests.api.people import faults
from tests.documents.samples import pdf, prose
from tests.documents.uploading import add

TEXTS = {
    "english": "The lighthouse keepers retired in spring.",
    "chinese": "灯塔看守人在春天退休了。",
    "japanese": "港の倉庫にはコンテナが百個あります。",
    "korean": "항구에서는 배가 출발합니다.",
    "thai": "เรือออกจากท่าเรือทุกเช้า",
    "russian": "Смотритель маяка вышел на пенсию.",
    "greek": "Ένας φάρος είναι ψηλός.",
    "arabic": "وَصَلَتِ السَّفِينَةُ إلى الميناء",
    "hindi": "किताबें मेज़ पर हैं",
    "french": "Le café de Tromsø, rue Straße.",
    "mixed": "型号ＸＲ７已停产",
}


@pytest.fixture
def search(owner, path):
    return lambda query, more="": owner.read(f"{path}search/?q={quote(query)}{more}")["results"]


def test_words_are_found_in_any_script_and_form(owner, organism, search):
    for slug, text in TEXTS.items():
        put_artifact(owner.user, organism, slug, text)
    queries = {
        "english": ["who is the KEEPER?", "retiring"],
        "chinese": ["退休", "灯塔", "塔"],
        "japanese": ["倉庫", "ｺﾝﾃﾅ"],
        "korean": ["항구"],
        "thai": ["ท่าเรือ"],
        "russian": ["маяк", "ПЕНСИЯ"],
        "greek": ["ΦΑΡΟΣ"],
        "arabic": ["السفينة", "سفينة"],
        "hindi": ["किताब"],
        "french": ["cafe", "cafe\u0301", "tromso", "strasse"],
        "mixed": ["xr7", "停产"],
    }
    for slug, each in queries.items():
        for query in each:
            assert [hit["slug"] for hit in search(query)][:1] == [slug], query
    assert search("submarine") == search("?! \x00") == []


def test_a_passage_names_its_page_or_brings_its_header(owner, organism, search):
    add(owner, organism, "log.pdf", pdf("Calm seas.", "A storm broke the mast."))
    rows = "".join(f"ship{number},cargo{number}\n" for number in range(500))
    table = add(owner, organism, "ships.csv", "ship,cargo\n" + rows)["slug"]

    assert [(hit["place"], "Calm" in hit["text"]) for hit in search("mast")] == [("page 2", False)]
    [hit] = search("cargo321")
    assert hit["text"].startswith("| ship | cargo |\n| ship") and "\n| ship321 | cargo321 |" in hit["text"]
    content = Artifact.objects.get(slug=table).content
    assert hit["text"].endswith("|\n" + content[hit["start"] : hit["end"]])
    assert len(search("ship", "&limit=3")) == 3
    assert search("mast", f"&slug={table}") == []


def test_it_follows_rewrites_and_removals_and_keeps_to_its_organism(owner, organism, path, search):
    put_artifact(owner.user, organism, "plan", "Sail at dawn.")
    put_artifact(owner.user, create_organism(owner.user, "Other"), "plan", "Sail at noon.")
    slug = add(owner, organism, "a.txt", "Anchor at dusk.")["slug"]
    assert [len(search(word)) for word in ("dawn", "dusk", "noon")] == [1, 1, 0]

    put_artifact(owner.user, organism, "plan", "Sail at midnight.")
    owner.send(organism)
    owner.call("DELETE", f"{path}documents/{slug}/")
    assert [len(search(word)) for word in ("dawn", "dusk", "removed", "midnight")] == [0, 0, 0, 1]


def test_quarantined_work_is_left_out_until_it_is_released(owner, organism, search, monkeypatch):
    put_artifact(owner.user, organism, "plan", "Sail at dawn.")
    for held, found in (({}, 1), ({"plan": "It copied."}, 0), ({}, 1)):
        monkeypatch.setattr(index, "held_back", lambda _, held=held: held)
        with changing(organism.pk) as log:
            log.event("changed", {})
        assert len(search("dawn")) == found


def test_a_new_artifact_costs_only_its_own_words(owner, organism, search, monkeypatch, django_assert_num_queries):
    add(owner, organism, "big.txt", "\n\n".join(prose(300, 60)))
    search("anything")
    split = []
    monkeypatch.setattr(bm25, "words", lambda text: split.append(text) or words(text))
    put_artifact(owner.user, organism, "note", "One more.")

    assert search("more")[0]["slug"] == "note" and len(split) == 1
    with django_assert_num_queries(2):  # the token, and the organism
        search("more")


def test_a_bad_query_is_named(owner, path):
    assert list(faults(owner.get(f"{path}search/"))) == ["q"]
    assert list(faults(owner.get(f"{path}search/?q=a&limit=0"))) == ["limit"]


def test_after_any_additions_and_removals_scores_are_those_of_bm25s():
    chance, texts, ours = random.Random(3), prose(400, 25), bm25.Bm25()
    texts = [" ".join(text.split()[: chance.randint(1, 25)]) for text in texts]
    while (size := len(ours.lengths)) < len(texts):
        ours.add(texts[size : size + chance.choice([1, 1, 5, 40])])
        start = chance.randrange(len(ours.lengths))
        ours.remove(range(start, start + chance.choice([0, 3])))
    kept = np.flatnonzero(ours.present)
    theirs = bm25s.BM25()
    theirs.index([words(texts[number]) for number in kept], show_progress=False)

    assert len(ours.segments) < 10
    for _ in range(30):
        query = sorted({chance.choice(words(texts[number])) for number in chance.choices(kept, k=3)})
        scores, expected = ours.scores(" ".join(query)), theirs.get_scores(query)
        assert np.allclose(scores[kept] / scores.max(), expected / expected.max(), atol=1e-5)
        assert not scores[~ours.present].any()


def test_passages_hold_every_word_of_any_text_once_and_keep_to_their_page():
    chance = random.Random(8)
    table = "\n| a | b |\n| --- | --- |\n" + "| row | " + "cell " * 9 + "|\n"
    pieces = [
        "word ",
        "End. ",
        "\n",
        "\n\n",
        "\n[Page 7]\n",
        "\n## Heading\n",
        "x" * 2500,
        "語" * 400,
        table,
        "| r | s |\n" * 150,
    ]
    for _ in range(200):
        text = "".join(chance.choices(pieces, [60, 9, 4, 2, 1, 1, 0.1, 0.2, 1, 0.5], k=chance.randint(0, 400)))
        found = [text[passage.start : passage.end] for passage in Outline(text).passages()]
        assert "".join("".join(found).split()) == "".join(text.split())
        assert all(0 < len(each) <= LONGEST_ROW and "[Page" not in each[1:] for each in found)
