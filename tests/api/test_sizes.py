"""What keeps large histories quick gives the same results as the plain way."""

import difflib
import random

import pytest
from django.db import connection

from accounts.errors import Invalid
from cells.portable import archive
from genome.changes import Changes
from organisms.models import Event


def test_a_unified_difference_reads_like_difflibs():
    dice = random.Random(1)
    for _ in range(200):
        before = [f"line {number}" for number in range(dice.randrange(30))]
        after = [dice.choices([line, f"{line} changed"], [9, 1])[0] for line in before if dice.random() < 0.9]
        expected = difflib.unified_diff(before, after, "old", "new", lineterm="")
        assert list(Changes(before, after).unified("old", "new")) == list(expected)


@pytest.mark.parametrize("lines", [300, 21_000])
def test_the_changes_between_repeating_lines_lead_from_one_version_to_the_other(lines):
    before, after = ([f"{row % 150},{row % 2 * version}" for row in range(lines)] for version in (0, 1))
    spans = Changes(before, after).get_opcodes()
    parts = (before[a:b] if change == "equal" else after[c:d] for change, a, b, c, d in spans)
    assert [line for part in parts for line in part] == after
    assert sum(b - a for change, a, b, *_ in spans if change == "equal") == lines // 2


def test_a_fault_in_a_later_batch_is_named_by_its_row_in_the_file():
    event = {"at": 0, "type": "progress", "cell": None, "prompt": None, "data": {}}
    events = [event | {"seq": seq + 1} for seq in range(archive.BATCH + 5)]
    events[-1]["at"] = -1
    head = {"name": "Long", "root": "stem", "model": "", "settings": {}}
    with pytest.raises(Invalid) as refusal:
        archive.validated({"format": archive.FORMAT, "version": archive.VERSION, "organism": head, "events": events})
    assert list(refusal.value.fields) == [f"events.{archive.BATCH + 4}.at"]


def test_rare_events_are_found_by_their_index(db):
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET LOCAL enable_seqscan = off")
    assert "rare_events" in Event.objects.of_type("verdict").filter(organism_id="0" * 32).order_by("seq").explain()
