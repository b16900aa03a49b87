"""Every use of a library's private name is listed, still exists, is documented, and caps that library."""

import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version

import django
import pytest

from tests.site.private_names import PRIVATE_USES, PrivateUse, find_missing_names, is_private, scan_product
from tests.site.test_requirements import PROJECT, REQUIRED
from tests.support.served import REPOSITORY

DISTRIBUTIONS = {use.distribution for use in PRIVATE_USES} - {"python"}


@pytest.fixture(scope="module")
def run_in_subprocess():
    """Importing Daphne's server installs Twisted's reactor, which must stay out of the test process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), django.setup) as executor:
        yield lambda function, *arguments: executor.submit(function, *arguments).result()


@pytest.mark.parametrize("use", PRIVATE_USES, ids=lambda use: use.owner)
def test_the_library_still_defines_the_names(run_in_subprocess, use):
    missing_names = run_in_subprocess(find_missing_names, use)
    assert not missing_names, f"{use.path} uses {missing_names}, which {use.owner} no longer defines."


@pytest.mark.parametrize("owner", ["threading", "threading:Thread", "threading:Thread.join"])
def test_a_removed_name_is_detected(owner):
    assert find_missing_names(PrivateUse("python", "", owner, "_removed")) == ["_removed"]


def test_the_list_has_exactly_the_private_names_in_the_source(run_in_subprocess):
    listed = {(use.path, name) for use in PRIVATE_USES for name in use.names.split() if is_private(name)}
    assert run_in_subprocess(scan_product) == listed, "Update PRIVATE_USES in tests/site/private_names.py."


def test_exactly_the_listed_libraries_are_capped_to_their_installed_minor_version():
    matches = (re.fullmatch(r"([\w-]+)(?:\[.*])?~=(\d+\.\d+)\.\d+", requirement) for requirement in REQUIRED)
    # Before 1.0 every library has such a cap, since any minor version may break its public API.
    caps = {match[1]: match[2] for match in matches if match and (match[1] in DISTRIBUTIONS or match[2][0] != "0")}
    assert caps == {name: ".".join(version(name).split(".")[:2]) for name in DISTRIBUTIONS}


def test_python_is_capped_to_its_minor_version():
    major, minor = sys.version_info[:2]
    assert PROJECT["project"]["requires-python"] == f">={major}.{minor},<{major}.{minor + 1}"


def test_the_manual_lists_each_library_with_its_files():
    section = (REPOSITORY / "docs/architecture.md").read_text().partition("## Before you upgrade a dependency")[2]
    rows = re.findall(r"^\| `([\w-]+)` \|(.*?)\|", section.partition("\n## ")[0], re.MULTILINE)
    documented = {(distribution, path) for distribution, paths in rows for path in re.findall("`(.+?)`", paths)}
    assert documented == {(use.distribution, use.path) for use in PRIVATE_USES}
