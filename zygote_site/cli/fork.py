import sys
from argparse import Namespace

from monitor.terminal.words import one_line
from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    prepare()

    from accounts.actions import first_admin
    from accounts.errors import Refusal
    from cells.portable import fork_organism
    from organisms.models import UNFINISHED
    from organisms.text import counted
    from zygote_site.cli.chosen import chosen_organism

    user = first_admin()
    organism = chosen_organism(user, options.organism)
    finished = organism.prompts.exclude(status__in=UNFINISHED).order_by("seq")
    count = finished.count()
    if not 0 < (number := options.after or count) <= count:
        raise Refusal(f'"{one_line(organism.name)}" has {counted(count, "finished prompt")}.')
    prompt = finished[number - 1]
    fork = fork_organism(user, prompt, options.name)
    print(fork.pk, flush=True)
    print(f"Forked after prompt {number} of {count}: {one_line(prompt.text)}", file=sys.stderr)
    print(f"Follow up with: zygote ask --organism {fork.pk} TEXT", file=sys.stderr)
