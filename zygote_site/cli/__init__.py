"""The `zygote` command. Only the chosen command's module is imported, so that help starts at once."""

import atexit
import gc
import os
import sys
from importlib import import_module

from zygote_site.cli.arguments import parser


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "zygote_site.settings")
    # Imports make no garbage, and the system frees it all at the end, so the collector need not look.
    gc.set_threshold(20_000, 20, 20)
    atexit.register(gc.freeze)
    top, commands = parser()
    given = sys.argv[1:]
    if given in ([], ["help"]):
        given = ["--help"]
    elif given[0] == "help" and given[1] in commands:
        given = [given[1], "--help"]
    options = top.parse_args(given) if given[0] in commands or given[0].startswith("-") else None

    from zygote_site.cli.failures import explained

    with explained():
        if options:
            sys.exit(import_module(f"zygote_site.cli.{options.command}").run(options))
        from zygote_site.cli.passthrough import run_django

        run_django(given, commands)
