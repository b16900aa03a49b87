import io
import random

import pytest
from rich.console import Console

from monitor.terminal.tree import CellTree
from monitor.terminal.words import SENTENCES, line

AWKWARD = "[bold red]x[/] \x1b[2J\x9b\r\n{task} \u202e\ud800" + "long " * 1000


@pytest.mark.parametrize("seed", range(5))
def test_any_tree_fits_the_screen_and_keeps_the_busy_cells_in_view(seed):
    dice, tree = random.Random(seed), CellTree()

    def tell(kind, cell, **data):
        tree.apply({"type": kind, "cell": cell, "prompt": "p", "data": data})

    tell("cell_boot", 1, phenotype="stem", energy=300)
    cells = dice.randint(2, 400)
    for cell in range(2, cells + 1):
        tell("cell_spawned", cell, parent=dice.randint(1, min(cell - 1, 6)), phenotype="x", energy=35, task=AWKWARD)
    busy = dice.randint(2, cells)
    for cell in set(range(2, cells + 1)) - {busy}:
        tell("cell_death", cell, cause="rest")

    console = Console(file=io.StringIO(), width=dice.randint(60, 200), height=dice.randint(14, 50))
    console.print(tree)
    rows = console.file.getvalue().splitlines()
    assert len(rows) < console.height
    assert all(len(row) <= console.width and row.isprintable() for row in rows)
    assert any(f"#{busy} x  working  35 energy  [bold red]" in row for row in rows)


@pytest.mark.parametrize("kind", [*SENTENCES, "not_yet_invented"])
def test_every_event_is_one_harmless_line(kind):
    text = line({"type": kind, "cell": 2, "data": dict.fromkeys(["text", "task", "detail", "name"], AWKWARD)})
    assert text.isprintable()
    assert len(text) < 800
