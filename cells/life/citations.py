"""Checking that what an answer quotes is really stored. No model is asked."""

import re
from typing import TYPE_CHECKING

from cells.life.study import study
from organisms.documents.shapes import Citation
from organisms.text import clean

if TYPE_CHECKING:
    from cells.life.cell import Cell

CITATION = re.compile(r'\[\[ *([^\s\[\]"“”]{1,300}) *: *["“]((?:(?!\[\[).){0,4000}?)["”] *\]\]', re.DOTALL)
"""static/js/monitor/plugins/citations.js has the same pattern."""
MOST = 500


async def check(cell: Cell, text: str) -> list[Citation]:
    """Each different citation in the text, with whether it was found. They are recorded as one event."""
    if not (cited := list(dict.fromkeys(CITATION.findall(clean(text))))[:MOST]):
        return []
    from organisms.documents.quotes import verify  # slow to import

    citations = await study(cell, verify, cited)
    cell.emit("citations", {"citations": [citation.model_dump() for citation in citations]})
    return citations
