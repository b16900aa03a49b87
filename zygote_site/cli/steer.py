import sys
from argparse import Namespace

from monitor.terminal.words import one_line
from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    prepare()

    from accounts.actions import first_admin
    from accounts.errors import NotFound, Refusal
    from cells.access import living_cell_for
    from cells.models import LIVING
    from organisms.actions import message_cell
    from zygote_site.cli.chosen import chosen_organism

    user = first_admin()
    organism = chosen_organism(user, options.organism)
    name = one_line(organism.name)
    # A new root has a later number than the one that it replaced.
    number = options.cell or organism.cells.filter(LIVING, parent=None).values_list("number", flat=True).first() or 1
    try:
        cell = living_cell_for(organism, number)
    except NotFound:
        raise Refusal(f'"{name}" has no cell #{number}.') from None
    message_cell(user, organism, cell.number, options.text)
    print(f'Sent to #{cell.number} {one_line(cell.phenotype)} in "{name}", for its next turn.', file=sys.stderr)
