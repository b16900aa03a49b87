import sys
from argparse import Namespace

from monitor.terminal.words import harmless, one_line
from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    prepare()

    from accounts.actions import first_admin
    from accounts.errors import Refusal
    from genome.actions import save_phenotype
    from genome.yaml_files import write_yaml
    from organisms.genes import INVENTED, genome_of
    from zygote_site.cli.chosen import chosen_organism

    user = first_admin()
    organism = chosen_organism(user, options.organism)
    invented = {name: found.blueprint for name, found in genome_of(organism).items() if found.origin == INVENTED}
    if options.name not in invented:
        others = f"It has: {', '.join(sorted(invented))}." if invented else "It has none that is not kept already."
        raise Refusal(f'"{one_line(organism.name)}" has no invention {options.name} to keep. {others}')
    blueprint = invented[options.name].dump()
    save_phenotype(user, blueprint, note="Invented by an organism")
    print(harmless(write_yaml(blueprint)), end="", flush=True)
    print(f"{options.name} is now in the library of {user.username}.", file=sys.stderr)
