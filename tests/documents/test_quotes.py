# ruff: noqa: RUF001
import random

import pytest

from cells.life.citations import CITATION
from organisms.actions import create_organism, put_artifact
from organisms.documents.quotes import verify
from tests.documents.samples import SHIPS_TABLE, prose

SOURCE = f"""[Page 1]
The keeper’s log — kept since 1901 — says the tide is **not** safe
at dusk. It fell to -5 degrees, and dues rose 4.20% to €1,310 ([see the list](https://a.example/1)).
The bar is crossed in 10-12 minutes if depth < 3 m. Pilots wait

[Page 2]
for the flood. 灯塔看守人在春天
退休了。

{SHIPS_TABLE}"""


@pytest.fixture
def check(owner, organism):
    put_artifact(owner.user, organism, "log", SOURCE)
    return lambda quote, slug="log": verify(organism.pk, [(slug, quote)])[0]


def test_a_faithful_quote_is_found_however_it_is_set(check):
    for quote in [
        "the keeper's log - kept since 1901",
        "The tide is not safe at dusk.",
        "fell to −5 degrees",
        "dues rose 4.20% to €1,310 (see the list). The bar",
        "The keeper’s log ... says the tide",
        "10–12 minutes if depth < 3 m",
        "Pilots wait for the flood",
        "看守人在春天退休",
        "| Petrel | molybdenum | 420 |",
        "Petrel,molybdenum,420",
    ]:
        found = check(quote)
        assert found.found and SOURCE[found.start :].startswith(found.passage), quote
    assert (check("keeper's log").place, check("the flood").place) == ("page 1", "page 2")


def test_a_quote_that_says_something_else_is_not(check):
    for quote in [
        "the tide is safe",
        "fell to 5 degrees",
        "dues rose 420%",
        "dues rose 4",
        "20% to",
        "$1,310",
        "molybdenum | 42",
        "molybdenum | -420",
        "depth > 3 m",
        "depth 3 m",
        "keep",
        "at dusk the tide",
        "Petrel | barley",
        "(.*",
        "...",
        "",
    ]:
        assert not check(quote).found, quote


def test_only_the_named_artifact_of_this_organism_counts(owner, organism, check):
    put_artifact(owner.user, create_organism(owner.user, "Other"), "other", SOURCE)
    for slug in ("other", "https://a.example/1", "\ufffd"):
        assert (check("Pilots wait", slug).found, check("Pilots wait", slug).version) == (False, None)
    put_artifact(owner.user, organism, "log", "Rewritten.")
    assert [check(quote).version for quote in ("Pilots wait", "Rewritten", "Neither")] == [1, 2, 2]


def test_any_run_of_a_texts_words_is_found(owner, organism, check):
    chance = random.Random(2)
    odd = [
        "3.5",
        "-7",
        "10-12",
        "1,000",
        "(a)",
        "b/c",
        "50%",
        "$9",
        "x_y",
        "e.g.",
        "über",
        "日本語",
        "—",
        "a+b",
        "v1.2.3",
        "[1]",
        "½",
    ]
    source = [chance.choice(odd) if chance.random() < 0.4 else word for word in prose(1, 600)[0].split()]
    put_artifact(owner.user, organism, "odd", "".join(word + chance.choice(" \n") for word in source))
    for start in range(0, 580, 4):
        quote = " ".join(source[start : start + chance.randint(3, 20)])
        assert check(quote, "odd").found, quote


def test_a_quote_of_common_words_is_found_deep_in_a_long_text(owner, organism, check):
    put_artifact(owner.user, organism, "rows", "| barley | 42 | rye |\n" * 3000 + "| Rye | 420 | barley |\n" * 2)
    assert check("rye, 420, barley", "rows").start == 22 * 3000 + 2
    assert not check("42 barley", "rows").found and not check("barley ... 42 ... 4", "rows").found


def test_the_syntax_allows_what_models_write():
    text = 'A [[a: "one "two""]], [[ b.c:“three\nfour” ]] [[broken: "x [[https://d.example/e: "five"]] [[1, 2]]'
    assert CITATION.findall(text) == [("a", 'one "two"'), ("b.c", "three\nfour"), ("https://d.example/e", "five")]
