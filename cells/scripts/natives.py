"""Built-in code. A script phenotype whose `code` is `builtin:NAME` runs it, outside the sandbox."""

import re
from collections.abc import Awaitable, Callable
from importlib import import_module

from accounts.errors import Invalid
from cells.scripts.script import Script
from genome.faults import unknown
from genome.schema import Blueprint

type Native = Callable[[Script], Awaitable[None]]
NAMED = re.compile(r"\s*builtin: ?(\w+)\s*")
NATIVES: dict[str, Native] = {}
MODULES = {"genesis": "cells.scripts.genesis.stem"}
"""By name, the module that registers it. It is imported on first use, so that the program starts fast."""


def native(name: str) -> Callable[[Native], Native]:
    return lambda function: NATIVES.setdefault(name, function)


def native_name(blueprint: Blueprint) -> str | None:
    if not (named := NAMED.fullmatch(blueprint.code)):
        return None
    if named[1] not in NATIVES and named[1] not in MODULES:
        raise Invalid.field("code", unknown("built-in", named[1], {*NATIVES, *MODULES}))
    return named[1]


def check_invented(blueprint: Blueprint) -> None:
    if NAMED.fullmatch(blueprint.code):
        raise Invalid.field(
            "code", "An invented phenotype cannot run built-in code. Write Python, or spawn the built-in."
        )


def find_native(blueprint: Blueprint, *, invented: bool) -> Native | None:
    if not (name := native_name(blueprint)):
        return None
    if invented:
        check_invented(blueprint)
    if name not in NATIVES:
        import_module(MODULES[name])
    return NATIVES[name]
