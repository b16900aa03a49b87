"""What the code imports is declared, and what is declared is used."""

import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

from tests.support.served import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
EXTRAS = PROJECT["project"]["optional-dependencies"]
PACKAGES = PROJECT["tool"]["importlinter"]["root_packages"]
REQUIRED = (REPOSITORY / "requirements.txt").read_text().split()
# Django's settings name the first, and `zoneinfo` loads the second.
NEVER_IMPORTED = {"drf-spectacular-sidecar", "tzdata"}


@cache
def providers():
    # One is installed through another package, and the other shares its name with plugins.
    return packages_distributions() | {"pydantic_monty": ["pydantic-monty"], "twisted": ["twisted"]}


def names(requirements):
    return {re.match(r"[\w-]+", each)[0].lower().replace("_", "-") for each in requirements}


def imported(*folders):
    """The distributions that the code of these folders imports from."""
    modules = set()
    for path in (path for folder in folders for path in (REPOSITORY / folder).rglob("*.py")):
        if path.parent.name != "peers":  # the other frameworks have an environment of their own
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    modules |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    modules.add(node.module)
    tops = {module.partition(".")[0] for module in modules} - {*sys.stdlib_module_names, *PACKAGES, *folders}
    return names(name for top in tops for name in providers().get(top, [top]))


def test_the_product_imports_exactly_what_it_requires():
    assert imported(*PACKAGES) == names(REQUIRED + EXTRAS["semantic"]) - NEVER_IMPORTED


def test_the_tests_and_benchmarks_import_only_what_is_declared():
    assert imported("tests", "benchmarks") - names(REQUIRED + EXTRAS["dev"] + EXTRAS["semantic"]) == set()
