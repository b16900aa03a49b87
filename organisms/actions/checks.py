"""Checks of input that several actions share."""

from collections.abc import Mapping
from difflib import get_close_matches

from accounts.errors import Invalid
from accounts.offers import Offers
from genome.library import Found
from genome.schema import Blueprint
from organisms.text import clean

MAX_NAME = 200
MAX_TEXT = 200_000


def checked_text(field: str, text: str, longest: int = MAX_TEXT) -> str:
    if len(text) > longest:
        raise Invalid.field(field, f"At most {longest:,} characters are allowed, and this has {len(text):,}.")
    text = clean(text)
    if not text.strip():
        raise Invalid.field(field, "Must not be empty.")
    return text


def checked_name(name: str) -> str:
    return " ".join(checked_text("name", name, MAX_NAME).split())


def check_model(name: str, offers: Offers) -> None:
    if offers.get(checked_text("model", name, MAX_NAME)) is None:
        yours = f"Yours are: {', '.join(sorted(offers.saved))}." if offers.saved else "You have saved none yet."
        raise Invalid.field("model", f"You have no model named {name!r}. {yours}", code="no_model")


def root_blueprint(name: str, genome: Mapping[str, Found]) -> Blueprint:
    if name in genome:
        return genome[name].blueprint
    near = get_close_matches(name[:MAX_NAME], genome, n=1)
    hint = f"Did you mean {near[0]!r}?" if near else f"The phenotypes are: {', '.join(sorted(genome))}."
    raise Invalid.field("root", f"There is no phenotype named {name[:MAX_NAME]!r}. {hint}")
