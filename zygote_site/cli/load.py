from argparse import Namespace

from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    prepare()

    from accounts.access import user_named
    from accounts.actions.users import first_admin
    from cells.portable import import_organism
    from organisms.uploads import read_json

    with options.file.open("rb") as file:
        export = read_json(file, None, "file")
    print(import_organism(user_named(options.user) if options.user else first_admin(), export).pk)
