"""Every command's arguments. Each is run by the module of its name."""

import argparse
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

DESCRIPTION = "Give it a goal and a spending limit: one LLM cell grows the team that the goal needs."
EPILOG = "Django's commands work too, such as migrate, shell and check. `zygote help --commands` lists them."


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: Any, **also_unused: Any) -> None:
        from importlib.metadata import version

        print(f"zygote {version('zygote')}")
        parser.exit()


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def amount(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text.removeprefix("$"))) < math.inf:
            return number
    raise argparse.ArgumentTypeError("must be a number, 0 or more, written like 0.50 or 1500")


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("must look like NAME=VALUE")
    return name, value


REPEATABLE: dict[str, Any] = {"action": "append", "default": []}
PAIRS = REPEATABLE | {"metavar": "K=V", "type": pair}
WHICH: dict[str, Any] = {"metavar": "ID", "help": "default: the one last used"}


def parser() -> tuple[argparse.ArgumentParser, list[str]]:
    top = argparse.ArgumentParser(prog="zygote", description=DESCRIPTION, epilog=EPILOG)
    top.add_argument("--version", action=Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> Any:
        return commands.add_parser(name, help=summary, description=summary).add_argument

    add = command("ask", "Answer one prompt: the live tree goes to stderr, the answer to stdout.")
    add("text", nargs="?", metavar="TEXT", help="the prompt; - reads it from stdin")
    add("--model", metavar="M", default="", help="a saved model's name, or kind:id such as ollama:qwen3")
    add("--energy", metavar="N", type=amount, help="the energy that the root is granted")
    add("--max-cost", metavar="USD", type=amount, help="the most that the prompt may spend")
    add("--max-tokens", metavar="N", type=count, help="the most tokens that its cells may read and write")
    add("--max-turns", metavar="N", type=count, help="the most model calls that they may make")
    add("--root", metavar="PHENOTYPE", help="the root of the new organism (default: stem)")
    add("--param", **PAIRS, help="a parameter of the root; repeatable")
    add("--file", metavar="PATH", type=Path, **REPEATABLE, help="a document for the cells to search; repeatable")
    add("--approve", metavar="TOOL", **REPEATABLE, help="allow this tool's calls without asking; repeatable")
    add("--organism", metavar="ID", help="continue this organism in place of a new one")
    add("--resume", metavar="PROMPT", help="go on with a paused prompt in place of a new one")
    add("--json", action="store_true", help="print the prompt object in place of the answer")

    add = command("serve", "Migrate, then serve pages, REST, sockets and MCP, with a runner inside.")
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=port, default=7891, help="default: %(default)s")
    add("--no-runner", action="store_true", help="leave organisms to `zygote runner` processes")

    add = command("watch", "Follow an organism's events.")
    add("organism", nargs="?", metavar="ORGANISM", help="its id (default: the one last used)")
    add("--url", metavar="U", help="a server's address (default: this machine's data, without a server)")
    add("--token", metavar="T", help="an API token for that server (default: $ZYGOTE_TOKEN)")
    add("--json", action="store_true", help="print each event as a line of JSON")
    add("--no-follow", action="store_true", help="replay what has happened so far, and exit")

    add = command("steer", "Send a message to a cell of a prompt that is under way.")
    add("text", metavar="TEXT")
    add("--cell", metavar="N", type=count, help="its number in the tree (default: the root)")
    add("--organism", **WHICH)

    add = command("fork", "Make a new organism from the state after a finished prompt, and print its id.")
    add("organism", nargs="?", metavar="ORGANISM", help="its id (default: the one last used)")
    add("--after", metavar="N", type=count, help="which of its finished prompts, from 1 (default: the last)")
    add("--name", default="", help="of the new organism")

    add = command("keep", "Save a phenotype that an organism invented to your library, and print it.")
    add("name", metavar="PHENOTYPE")
    add("--organism", **WHICH)

    add = command("trial", "Run tasks over variants under one spending limit, and report which is worth its cost.")
    add("tasks", nargs="?", metavar="TASKS", type=Path, help="a CSV or JSONL file (default: the sample tasks)")
    add("--variant", metavar="V", **REPEATABLE, help="ROOT, ROOT@MODEL or a JSON object; repeatable (default: stem)")
    add("--no-single", action="store_true", help="leave out the single cell with the first variant's tools")
    add("--improve", metavar="PHENOTYPE", help="evolve this phenotype's system prompt in place of comparing variants")
    add("--param", **PAIRS, help="with --improve: generations, population, held_out or seed")
    add("--model", metavar="M", default="", help="for the variants that name none")
    add("--judge-model", metavar="M", default="", help="default: the first variant's")
    add("--scorer", metavar="S", help="for tasks that name none: exact, contains, number, script or judge")
    add("--script", metavar="FILE", type=Path, help="the Python that scores an answer")
    add("--repeats", metavar="N", type=count, help="runs of each task by each variant (default: 1)")
    add("--max-cost", metavar="USD", type=amount, help="the most that the whole trial may spend (default: 5)")
    add("--max-run-cost", metavar="USD", type=amount, help="the most that one run may spend (default: a tenth of that)")
    add("--concurrency", metavar="N", type=count, help="runs at once (default: 8)")
    add("--dry-run", action="store_true", help="show the plan and its limits, and start nothing")
    add("--resume", metavar="TRIAL", help="go on with this trial, or report on it if it has ended")
    add("--csv", metavar="FILE", type=Path, help="also write every run to this file")
    add("--json", action="store_true", help="print the report as JSON")

    summary = "Write a live tissue to a folder tree, or read one back."
    ways = commands.add_parser("tissue", help=summary, description=summary).add_subparsers(dest="way", required=True)
    add = ways.add_parser("export", help="write an organism's tissue, with its mutations, to a folder").add_argument
    add("organism", metavar="ORGANISM", help="its id")
    add("folder", metavar="FOLDER", type=Path, help="new, empty, or an earlier export to update")
    add("--scope", default="", help="a nested tissue, such as outer/inner (default: the root)")
    add = ways.add_parser("import", help="make a new organism from a folder, and print its id").add_argument
    add("folder", metavar="FOLDER", type=Path)
    add("--organism", metavar="ID", help="apply the differences to this organism, as mutations")
    add("--scope", default="", help="with --organism: a nested tissue (default: the root)")
    add("--name", default="", help="of the new organism")

    add = command("adduser", "Create a user, or give an existing one a new password link and token.")
    add("name", metavar="NAME")
    add("--admin", action="store_true", help="make the user a site admin")
    add("--json", action="store_true", help="print username, token and password_link as JSON")

    command("doctor", "Check the database, bus, runners and models, and say how to mend each.")
    command("runner", "Run one more runner.")

    add = command("worker", "Run a Celery worker for slow and timed jobs. Needs REDIS_URL.")
    add("--beat", action="store_true", help="also start the timed jobs; give this to one worker")
    add("--concurrency", metavar="N", type=count, default=2, help="jobs at once (default: %(default)s)")

    add = command("backup", "Save the database, secret, config and phenotypes in one file, even while serving.")
    add("file", metavar="FILE", type=Path, help="a new .zip file")
    add = command("restore", "Load a backup into an empty database, SQLite or PostgreSQL.")
    add("file", metavar="FILE", type=Path)
    add = command("load", "Import an organism's JSON export, even one too large to upload, and print its id.")
    add("file", metavar="FILE", type=Path)
    add("--user", metavar="NAME", help="who owns it (default: the first admin)")
    command("movedb", "Copy the data folder's SQLite database into the empty PostgreSQL at DATABASE_URL.")
    return top, list(commands.choices)
