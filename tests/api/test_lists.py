"""Paging, filters, and the number of queries, which must not grow with the organism."""

import pytest

from cells.portable.tables import TABLES
from organisms.actions import create_organism, put_artifact
from tests.api.people import faults, grow

# One for the token and one for the organism, then the rest.
QUERIES = {
    "organisms/": 5,  # one for the teams, and one each for the own and the shared
    "{o}prompts/": 3,
    "{o}events/": 3,
    "{o}cells/": 3,
    "{o}cells/1/transcript/": 4,
    "{o}artifacts/": 3,
    "{o}artifacts/notes/versions/": 5,
    "{o}snapshot/": 6,
    "{o}export/": 3 + len(TABLES),
    "{o}export/?format=markdown": 6,
}


@pytest.mark.parametrize("size", [1, 12])
def test_reads_take_a_fixed_number_of_queries(owner, teammate, organism, path, size, django_assert_num_queries):
    grow(organism, size * 20)
    for number in range(size):
        create_organism(teammate.user, "More", team=organism.team)
        teammate.send(organism)
        put_artifact(owner.user, organism, "notes", "x")
        put_artifact(owner.user, organism, f"note-{number}", "x")
    for place, count in QUERIES.items():
        with django_assert_num_queries(count, info=place):
            assert owner.get(place.format(o=path)).status_code == 200


def test_sending_and_reading_a_prompt_take_few_queries(owner, organism, django_assert_max_num_queries):
    owner.send(organism)
    with django_assert_max_num_queries(12):  # two of them are the test's savepoint
        prompt = owner.send(organism)
    with django_assert_max_num_queries(2):
        owner.read(f"prompts/{prompt['id']}/")


def test_pages_hold_each_row_once_while_rows_are_added(viewer, organism, path):
    grow(organism, 7)
    page = viewer.read(path + "events/?after=2&limit=3")
    grow(organism, 3, state="dead")
    assert [event["seq"] for event in page["results"] + viewer.list(page["next"])] == list(range(3, 11))
    assert [cell["id"] for cell in viewer.list(path + "cells/?limit=4")] == list(range(1, 11))
    assert [cell["id"] for cell in viewer.list(path + "cells/?state=dead&phenotype=stem&limit=2")] == [8, 9, 10]
    assert [event["seq"] for event in viewer.list(path + "events/?cell=4")] == [4]
    cells = viewer.list(path + "cells/")
    assert viewer.read(path + "snapshot/") == {"seq": 10, "cells": cells, "prompts": [], "requests": []}


def test_a_transcript_leaves_out_the_providers_opaque_parts(viewer, organism, path):
    grow(organism, 3)
    entries = viewer.list(path + "cells/1/transcript/?after=1")
    assert entries == [{"number": 2, "role": "assistant", "text": "turn 3", "data": {}}]


@pytest.mark.parametrize("query", ["after=-1", "after=x", "after=" + "9" * 30, "limit=0", "cursor=x", "prompt=1"])
def test_a_bad_query_names_its_parameter(viewer, path, query):
    assert list(faults(viewer.get(f"{path}events/?{query}"))) == [query.partition("=")[0]]


@pytest.mark.parametrize("place", ["nothing/", "organisms/not-an-id/", "prompts/1/"])
def test_an_unknown_path_is_a_json_404(outsider, place):
    response = outsider.get(place)
    assert (response.status_code, response.json()["code"]) == (404, "not_found")
