import sys
from argparse import Namespace

from organisms.text import counted
from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    prepare()

    from accounts.actions.users import first_admin
    from accounts.errors import NotFound, Refusal
    from cells.tissues import folders, stored, transplants
    from cells.tissues.graph import summary
    from organisms.access import organism_for
    from organisms.genes import genome_of
    from organisms.models import Organism

    user = first_admin()
    try:
        organism = organism_for(user, options.organism) if options.organism else None
    except NotFound:
        raise Refusal(f"The first admin has no organism with the id {options.organism}.") from None
    if organism and options.way == "export":
        copy = transplants.as_it_is(organism, stored.locate(organism, options.scope))
        files = folders.write(copy, options.folder)
        print(f"Wrote {counted(copy.size, 'node')} in {counted(files, 'file')} to {options.folder}.", file=sys.stderr)
        return
    copy = folders.read(options.folder, genome_of(organism or Organism(owner=user)))
    if organism is None:
        print(transplants.plant(user, copy, options.name).pk)
        return
    made = transplants.graft(user, organism, copy, options.scope, f"Imported from {options.folder.resolve().name}")
    for mutation in made:
        print(f"Mutation {mutation.number} of {mutation.scope or 'the root'}: {'; '.join(summary(mutation.change))}")
    if not made:
        print("The tissue is the same as the folder, so nothing changed.")
