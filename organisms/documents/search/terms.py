"""The terms of a text, in any script."""

import string
import unicodedata
from functools import cache

import regex
from Stemmer import Stemmer

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}\p{N}]]"
"""Scripts that put no space between words or, in Korean, before their endings."""
UNSPACED_RUN = regex.compile(f"(?V1){UNSPACED}+")
WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+")
UNWRITTEN = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}]\p{M}{0,4})\p{Mn}|\u0640")
"""Accents and vowel points, which people leave out as they type."""
ASCII_WORDS = str.maketrans(
    {chr(code): " " for code in range(128)} | {sign: sign.lower() for sign in string.ascii_letters + string.digits}
)
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i", "\u0451": "\u0435"})
LANGUAGES = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
STOP_WORDS = frozenset(
    """a an and are as at be by did do does for from how in is it of on or s that the this to was were what when where
    which who why with""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """Unspaced scripts give each character, and each pair of neighbours."""
    if text.isascii():
        return text.translate(ASCII_WORDS).split()
    text = unicodedata.normalize("NFKC", text).casefold()
    found = WORD.findall(text)
    for run in UNSPACED_RUN.findall(text):
        found += run
        found += map(str.__add__, run, run[1:], strict=False)
    return found


def query_words(query: str) -> list[str]:
    found = words(query)
    return [word for word in found if word not in STOP_WORDS] or found


@cache
def _language(letter: str) -> str | None:
    return LANGUAGES.get(unicodedata.name(letter, "").partition(" ")[0])


class Terms(dict[str, int]):
    """For each word, a number that its other forms share. It holds within this process; use one on a single thread."""

    def __init__(self) -> None:
        self.stemmer = cache(lambda language: Stemmer(language, 0))

    def __missing__(self, word: str) -> int:
        stem = word
        if language := _language(word[-1]):
            if not word.isascii():
                bare = UNWRITTEN.sub("", unicodedata.normalize("NFD", word))
                stem = unicodedata.normalize("NFC", bare).translate(PLAIN_LETTERS)
            stem = self.stemmer(language).stemWord(stem)
        term = self[word] = hash(stem)
        return term
