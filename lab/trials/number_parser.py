"""Finds the numbers in prose, Markdown or LaTeX, each with its digit groups, fraction, exponent and scale word."""

import math
import re
import unicodedata
from typing import NamedTuple

SCALE_EXPONENTS = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
SCALE_ABBREVIATIONS = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion"}
SCALE_WORD = "|".join(SCALE_EXPONENTS)
REWRITES_BEFORE_NFKC = [
    (re.compile("[⁻⁺]?[⁰¹²³⁴-⁹]+"), r"^\g<0>"),
    (re.compile(r"(?<=\d)[¼-¾⅐-⅞]"), r" \g<0>"),
]
REWRITES = [
    (re.compile("\u2212|\u2013(?=[$€£]?\\d)"), "-"),
    (re.compile("\u2044"), "/"),
    (re.compile("(?<=\\d)\u2019(?=\\d)"), "'"),
    (re.compile(r"\{,\}"), ","),
    (re.compile(r"(?<=\d)(?=\\[dt]?frac)"), " "),
    (re.compile(r"\\[dt]?frac\{(-?[\d.]{1,30})\}\{([\d.]{1,30})\}"), r"\1/\2"),
    (re.compile(r"\\times|\\cdot|[\u00d7\u00b7]"), " x "),
    (re.compile(r"\^[{(]([+-]?\d{1,4})[})]"), r"^\1"),
    (re.compile(r"\\text\{|\\[,;! ]|\*\*|_"), " "),
    (re.compile(r" {2,}"), " "),
]
NUMBER = re.compile(
    rf"""
    (?: (?<![\w)^])(?P<minus>-)[$€£]? | (?<![\w.^])(?<!\^[+-]) )
    (?:
        (?<!\d/) (?:(?P<whole>\d{{1,3}})[ ](?=\d{{1,2}}/))?
        (?P<numerator>\d+(?:\.\d+)?) [ ]?/[ ]? (?P<denominator>(?=[0.]*[1-9])\d++(?:\.\d+)?+) (?![/,]\d)
      | (?P<grouped>
            [1-9]\d{{0,2}} (?P<separator>[ ']) \d{{3}} (?:(?P=separator)\d{{3}})* (?!\d)
          | (?<!\d,) [1-9]\d{{0,2}} (?:,\d{{3}})+ (?!\d)
          | [1-9]\d? (?:,\d\d){{1,6}} ,\d{{3}} (?!\d)
          | [1-9]\d{{0,2}} (?: (?:\.\d{{3}}){{2,}} (?!\.?\d) | \.\d{{3}} (?=,\d) )
        ) (?:[.,](?P<decimals>\d+))?
      | (?P<decimal> (?<!\d,)\d++,\d++(?![.,]\d) | \d+(?:\.\d+)? | \.\d+ )
    )
    (?: (?:e|[ ]?[x*][ ]?10\^)(?P<exponent>[+-]?\d{{1,4}})(?!\d) | \^(?P<power>[+-]?\d{{1,4}})(?!\d) )?
    (?P<scale> (?:[ -]?(?:{SCALE_WORD})s?\b){{1,3}} | [ ]?(?:bn|mn)\b | (?:k|m|b)\b )?
    """,
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)


class Number(NamedTuple):
    value: float
    unscaled_value: float
    """The value without its scale word: 3.2 for "3.2 million"."""
    scale_word: str


def find_numbers(text: str) -> list[Number]:
    return [_convert_match(match) for match in NUMBER.finditer(_normalize_text(text))]


def parse_number(text: str) -> float | None:
    """Returns None unless all of `text` is one finite number."""
    text = _normalize_text(text).strip()
    match = NUMBER.fullmatch(text, pos=text.startswith(("$", "€", "£")))
    if not match or (match["scale"] and not _get_scale_words(match)):
        return None
    value = _convert_match(match).value
    return value if math.isfinite(value) else None


def _normalize_text(text: str) -> str:
    for pattern, replacement in REWRITES_BEFORE_NFKC:
        text = pattern.sub(replacement, text)
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _convert_match(match: re.Match[str]) -> Number:
    if match["numerator"]:
        value = float(match["whole"] or 0) + float(match["numerator"]) / (float(match["denominator"]) or math.nan)
    elif match["grouped"]:
        value = float(f"{re.sub(r'\D', '', match['grouped'])}.{match['decimals'] or 0}")
    else:
        value = float(match["decimal"].replace(",", "."))
    try:
        value = value ** int(match["power"] or 1) * 10.0 ** int(match["exponent"] or 0)
    except OverflowError, ZeroDivisionError:
        value = math.inf
    value, words = -value if match["minus"] else value, _get_scale_words(match)
    return Number(value * 10 ** sum(SCALE_EXPONENTS[word] for word in words), value, words[-1] if words else "")


def _get_scale_words(match: re.Match[str]) -> list[str]:
    """`m`, `b` and `K` are also units (metres, bits, kelvins), so they scale only an amount of money."""
    suffix = (match["scale"] or "").strip()
    if word := SCALE_ABBREVIATIONS.get(suffix.lower()):
        is_money = any(sign in match.string[max(match.start() - 1, 0) : match.end()] for sign in "$€£")
        return [word] if is_money or suffix not in ("m", "b", "K") else []
    return re.findall(SCALE_WORD, suffix.lower())
