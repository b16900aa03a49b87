"""`make` creates its environment with the version in `.python-version`, whatever the default Python is."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import program
from tests.support.served import REPOSITORY

VERSION = (REPOSITORY / ".python-version").read_text().strip()
MARKER = f".venv/.python{VERSION}"
INTERPRETER = Path(sys.executable).resolve()
# Runs `-c CODE ARGUMENT...` as an interpreter of another version would.
OTHER_PYTHON = f"""code=$2; shift 2
exec '{INTERPRETER}' -c "import sys; sys.version_info = (3, 99, 0)
$code" "$@"
"""


class Checkout:
    """The files of the environment rule, and a PATH on which `python3` has another version."""

    def __init__(self, directory):
        self.directory, self.bin_directory = directory / "a checkout", directory / "local bin"
        self.bin_directory.mkdir()
        (self.directory / "deploy").mkdir(parents=True)
        for name in ("Makefile", ".python-version", "deploy/find-python", "pyproject.toml", "requirements.txt"):
            shutil.copy(REPOSITORY / name, self.directory / name)
        for name in ("cat", "make", "sh", "test", "touch"):
            (self.bin_directory / name).symlink_to(program(name, package="make"))
        self.add_script("python3", OTHER_PYTHON)

    def add_script(self, name, source):
        path = self.bin_directory / name
        path.write_text(f"#!/bin/sh\n{source}\n")
        path.chmod(0o755)

    def add_interpreter(self, name):
        path = self.bin_directory / name
        path.unlink(missing_ok=True)
        path.symlink_to(INTERPRETER)
        return path

    def run(self, *command, **env):
        env["PATH"] = str(self.bin_directory)
        return subprocess.run(command, cwd=self.directory, env=env, capture_output=True, text=True)

    def find_python(self, **env):
        return self.run("sh", "deploy/find-python", VERSION, **env)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def assert_found(result, path):
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{path}\n", "")


@pytest.mark.parametrize("name", [f"python{VERSION}", "python3", "python"])
def test_the_interpreter_is_found_under_any_usual_name(checkout, name):
    path = checkout.add_interpreter(name)
    assert_found(checkout.find_python(), path)


def test_a_failing_shim_is_skipped(checkout):
    checkout.add_script(f"python{VERSION}", "echo 'command not found' >&2; exit 127")
    path = checkout.add_interpreter("python")
    assert_found(checkout.find_python(), path)


def test_an_interpreter_that_only_uv_knows_is_found(checkout):
    path = checkout.add_interpreter("managed")
    checkout.add_script("uv", f"""[ "$*" = 'python find --system {VERSION}' ] && echo '{path}'""")
    assert_found(checkout.find_python(), path)


def test_the_python_variable_comes_before_the_path(checkout):
    checkout.add_interpreter(f"python{VERSION}")
    path = checkout.add_interpreter("custom")
    assert_found(checkout.find_python(PYTHON="custom"), path)


def get_error_line(checkout, *arguments):
    result = checkout.run("make", *arguments)
    assert result.returncode != 0 and not result.stdout
    assert not (checkout.directory / ".venv").exists()
    [line] = [line for line in result.stderr.splitlines() if not line.startswith("make: ")]
    return line


@pytest.mark.parametrize("python", ["python3", "absent"])
def test_a_wrong_python_variable_is_refused(checkout, python):
    checkout.add_interpreter(f"python{VERSION}")
    assert f"PYTHON={python} is not Python {VERSION}" in get_error_line(checkout, "run", f"PYTHON={python}")


@pytest.mark.parametrize("target", ["run", "test"])
def test_without_the_interpreter_one_line_says_how_to_get_it(checkout, target):
    line = get_error_line(checkout, target)
    assert f"needs Python {VERSION}" in line and f"uv python install {VERSION}" in line


def test_an_environment_is_replaced_only_if_it_has_another_version(checkout):
    checkout.add_interpreter("python")
    installed_file = checkout.directory / ".venv/lib/installed"
    installed_file.parent.mkdir(parents=True)
    installed_file.touch()
    (checkout.directory / ".venv/.python3.99").touch()

    assert checkout.run("make", MARKER).returncode == 0
    assert checkout.run(".venv/bin/python", "--version").stdout.startswith(f"Python {VERSION}.")
    assert not installed_file.exists()

    installed_file.touch()
    (checkout.directory / MARKER).unlink()  # as in an environment that the user created
    assert checkout.run("make", MARKER).returncode == 0
    assert installed_file.exists() and (checkout.directory / MARKER).exists()
