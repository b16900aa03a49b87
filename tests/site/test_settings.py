"""The environment, .env and config.yaml."""

import os
import re

import pytest
from django.core.exceptions import ImproperlyConfigured

from organisms.settings import Settings
from tests.support.served import REPOSITORY
from zygote_site import addresses, home
from zygote_site.cli.arguments import parser

CONFIG = "# Café\nmax_cost_usd: 0.5\nmax_turns: 1000\nappraisal: self\n"
MEANING = {"max_cost_usd": 0.5, "max_turns": 1000, "appraisal": "self"}


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {"ZYGOTE_ENV_FILE": str(tmp_path / ".env")})


@pytest.fixture
def config(tmp_path):
    def read(content):
        (tmp_path / "config.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return home.site_config(tmp_path)

    return read


@pytest.fixture
def env(tmp_path):
    def read(content):
        (tmp_path / ".env").write_bytes(content if isinstance(content, bytes) else content.encode())
        home.load_env_file()
        return os.environ

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_files_read_the_same_however_an_editor_saved_them(config, env, encoding, line_end):
    assert config(CONFIG.replace("\n", line_end).encode(encoding)) == MEANING
    variables = env("A=é\nexport B = 'x y'  # why\n".replace("\n", line_end).encode(encoding))
    assert (variables["A"], variables["B"]) == ("é", "x y")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_cost: 5", "max_cost: Unknown key. Did you mean max_cost_usd?"),
        ("max_turns: 5\nmax_turns: 500", "already given on line 1"),
        ("max_depth: 33", "max_depth: Input should be less than or equal to 32"),
        ("max_cost_usd: 1,50", "max_cost_usd: Input should be a valid number"),
        ("max_cost_usd: inf", "max_cost_usd: Input should be a finite number"),
        ("max_cost_usd: false", "max_cost_usd: Cannot be false"),
        ("max_turns: ${TURNS}", "max_turns: TURNS is not set"),
        ("max_turns:5", "expected lines of `key: value`"),
        ("tool_profiles:\n\tmine: []", "Line 2: it is indented with a tab"),
        ("default_ttl_seconds: 9\nmax_ttl_seconds: 8", "Cannot be more than max_ttl_seconds"),
        ("tool_profiles: {mine: browser_fetch}", "tool_profiles.mine: "),
        ("external_mcps: {git: {args: [x]}}", "external_mcps.git: Give either a command or a url"),
        ("external_mcps: {a: {url: 'http://a', headers: {X-Key: Bearer\u00a0k}}}", "X-Key needs a value: one line"),
        pytest.param("a: " + "[" * 5000, "nest", id="deep"),
        pytest.param("#" * 1_000_001, "larger than 1,000,000 bytes", id="large"),
        pytest.param(
            "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)),
            "300,000 values",
            id="aliases",
        ),
    ],
)
def test_a_wrong_config_names_the_file_and_the_cause(config, text, message):
    with pytest.raises(ImproperlyConfigured, match=f"config.yaml.*{re.escape(message)}"):
        config(text)


def test_a_variable_in_the_config_is_never_read_as_yaml(config):
    os.environ.update(TOKEN="a: b\n# c", TURNS="12")
    read = config(
        "max_turns: ${TURNS}\nmax_cells: ${CELLS:-3}\n"
        "external_mcps:\n  git:\n    command: git\n    args: ['$${kept}']\n    env:\n      KEY: ${TOKEN}\n"
    )
    server = {"command": "git", "args": ["${kept}"], "env": {"KEY": "a: b\n# c"}}
    assert read == {"max_turns": 12, "max_cells": 3, "external_mcps": {"git": server}}


def test_the_environment_wins_over_the_file(env):
    os.environ["A"] = "kept"
    assert "B" not in env("A=lost\nB=\n")
    assert os.environ["A"] == "kept"


@pytest.mark.parametrize("line", ['KEY="sk-secret', "KEY: sk-secret", "sk-secret", "set KEY=sk-secret"])
def test_a_wrong_line_in_env_is_named_but_not_repeated(env, line):
    with pytest.raises(ImproperlyConfigured, match=r"\.env, line 3: expected NAME=value") as refusal:
        env(f"A=1\n\n{line}\n")
    assert "sk-secret" not in str(refusal.value)


def test_curly_quotes_do_not_become_part_of_a_key(env):
    with pytest.raises(ImproperlyConfigured, match="KEY is in curly quotes"):
        env("KEY=\u201csk-secret\u201d\n")


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DATABASE_URL", "mysql://ada:hunter2@db/zygote"),
        ("DATABASE_URL", "postgresql://ada:hunter2/x@db/zygote"),
        ("ZYGOTE_URL", "zygote.example.com"),
        ("ZYGOTE_URL", "https://example.com/zygote"),
        ("ZYGOTE_ALLOW_PRIVATE", "wiki"),
    ],
)
def test_a_wrong_address_is_named_but_not_repeated(variable, value, tmp_path):
    os.environ[variable] = value
    with pytest.raises(ImproperlyConfigured, match=f"^{variable} must") as refusal:
        addresses.database(tmp_path), addresses.public_url(), addresses.private_pairs()
    assert "hunter2" not in str(refusal.value)


def test_the_secret_is_made_once_and_kept_private(tmp_path):
    assert home.generated_secret(tmp_path) == home.generated_secret(tmp_path)
    assert (tmp_path / "secret").stat().st_mode & 0o077 == 0


def test_the_manual_names_every_setting_variable_and_command():
    settings, commands = [(REPOSITORY / "docs" / page).read_text() for page in ("settings.md", "commands.md")]
    variables = re.findall(r"^# ([A-Z_]+)=", (REPOSITORY / ".env.example").read_text(), re.MULTILINE)
    assert [name for name in [*Settings.model_fields, *variables] if f"`{name}`" not in settings] == []
    assert [name for name in parser()[1] if f"zygote {name}" not in commands] == []


def test_a_config_under_a_near_name_is_not_passed_over(tmp_path):
    (tmp_path / "config.yml").write_text("max_cost_usd: 0.10")
    with pytest.raises(ImproperlyConfigured, match=r"Name it config\.yaml"):
        home.site_config(tmp_path)
