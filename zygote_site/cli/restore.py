from argparse import Namespace

from organisms.text import counted
from zygote_site.startup import alone, configure


def run(options: Namespace) -> None:
    configure()

    from zygote_site.backups.archive import restore

    with alone():
        rows, notes = restore(options.file)
    print(f"Restored {counted(rows, 'row')}. Unfinished prompts go on once a runner starts.", *notes, sep="\n")
