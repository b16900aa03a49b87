"""The data folder and `.env`. A fault in either is an ImproperlyConfigured that names the file."""

import io
import json
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import dotenv
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from dotenv.parser import parse_stream

MAX_FILE_BYTES = 1_000_000
CURLY_QUOTES = "\u201c\u201e\u2018"
VARIABLE_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)


def as_text(content: bytes, name: object) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise ImproperlyConfigured(f"{name} is larger than {MAX_FILE_BYTES:,} bytes.")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return as_text(file.read(MAX_FILE_BYTES + 1), path)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot read {path}: {error.strerror}.") from None


def load_env_file() -> None:
    """Adds the file's variables to the environment, which keeps those it has."""
    path = Path(os.environ.get("ZYGOTE_ENV_FILE", ".env")).resolve()
    if not path.is_file():
        return
    text = read_text(path)
    for line in parse_stream(io.StringIO(text)):
        well_formed = line.key is None or (VARIABLE_NAME.fullmatch(line.key) and line.value is not None)
        if line.error or not well_formed or "\0" in line.original.string:
            # The line itself stays out of the message, since it may hold a key.
            number = line.original.line + line.original.string.removesuffix(line.original.string.lstrip()).count("\n")
            raise ImproperlyConfigured(f"{path}, line {number}: expected NAME=value, with any quote closed.")
    for name, value in dotenv.dotenv_values(stream=io.StringIO(text)).items():
        if value and value[0] in CURLY_QUOTES:
            raise ImproperlyConfigured(f"{path}: {name} is in curly quotes. Use straight ones, or none.")
        try:
            if value:
                os.environ.setdefault(name, value)
        except UnicodeEncodeError:
            raise ImproperlyConfigured(f"{path}: {name} needs a UTF-8 locale. Set LANG=C.UTF-8.") from None


def data_folder() -> Path:
    folder = Path(os.environ.get("ZYGOTE_HOME") or platformdirs.user_data_dir("zygote")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"ZYGOTE_HOME: cannot use {folder} as a folder: {error.strerror}.") from None
    return folder


def secret_in_force(home: Path) -> str:
    return os.environ.get("ZYGOTE_SECRET_KEY") or generated_secret(home)


def generated_secret(home: Path) -> str:
    path = home / "secret"
    if not path.exists():
        # Linked into place once whole, so that processes which start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    if secret := read_text(path).strip():
        return secret
    raise ImproperlyConfigured(f"{path} is empty. Put it back from a backup: saved keys are encrypted with it.")


def site_config(home: Path) -> dict[str, Any]:
    path = home / "config.yaml"
    if not path.exists():
        for near in home.iterdir():
            if near.name.lower() in ("config.yaml", "config.yml", "config.yaml.txt"):
                raise ImproperlyConfigured(f"{near} would not be read, nor its limits kept. Name it config.yaml.")
        return {}
    from zygote_site.config import parse_config

    return parse_config(read_text(path), str(path))
