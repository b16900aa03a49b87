import difflib
import sys

from django.core.management import CommandError, execute_from_command_line, get_commands

from zygote_site.startup import configure


def run_django(arguments: list[str], own_commands: list[str]) -> None:
    configure()
    known = [*own_commands, *get_commands(), "help", "version"]
    if arguments[0] not in known:
        close = difflib.get_close_matches(arguments[0], known, 1)
        hint = f"Did you mean {close[0]}?" if close else "`zygote --help` lists them."
        raise CommandError(f"There is no command {arguments[0]!r}. {hint}")
    execute_from_command_line([sys.argv[0], *arguments])
