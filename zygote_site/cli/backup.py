from argparse import Namespace

from organisms.text import counted
from zygote_site.startup import configure


def run(options: Namespace) -> None:
    configure()

    from zygote_site.backups.archive import save

    rows = save(options.file)
    print(f"Saved {counted(rows, 'row')} in {options.file}. Keep it private: it holds everyone's work and keys.")
