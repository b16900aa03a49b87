"""The words by which a fossil is found. Both databases index the same ones."""

import re
from functools import lru_cache
from unicodedata import normalize

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han have no spaces, so each pair of their characters counts as a word."""
WORD = re.compile(rf"([^\W_{UNSPACED}]{{2,}})|(?=([{UNSPACED}]{{2}}))")
ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
LONGEST = 24
_COMMON = """about after all also an and any are as at be been but by can could did do does each for from had has have \
he her his how if in into is it its may me more most my no not of on one only or other our out please she should so \
some such than that the their them then there these they this those to up us was we were what when where which who \
why will with would you your"""
COMMON = frozenset(_COMMON.split())


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return ENDING.sub("", word)[:LONGEST]


def words_of(text: str) -> list[str]:
    """Each once, in order."""
    found = WORD.findall(normalize("NFKC", text).casefold())
    return list(dict.fromkeys([pair or _stem(word) for word, pair in found if word not in COMMON]))


def index_of(phenotype: str, task: str, result: str) -> str:
    return " ".join(words_of(f"{phenotype} {task} {result}"))
