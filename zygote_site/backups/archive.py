"""A backup is a zip file: manifest.json, a file of JSON lines for each table, and the data folder's own files."""

import base64
import hmac
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError as BadValue
from django.core.management import CommandError
from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel

from zygote_site.backups.tables import Migration, Row, Source, Table, fields, loading, reading, tables
from zygote_site.home import secret_in_force

MANIFEST = "manifest.json"
HOME = PurePosixPath("home")
KEPT = ("secret", "config.yaml", "phenotypes", "tools")


class Manifest(BaseModel):
    format: Literal["zygote-backup"]
    version: Literal[1]
    made_at: AwareDatetime
    migrations: list[Migration]
    secret_mark: str


def mark(secret: str) -> str:
    return hmac.new(secret.encode(), b"zygote backup", "sha256").hexdigest()[:16]


def save(path: Path) -> int:
    """Gives the number of rows. The file appears only when it is whole, and only its owner can read it."""
    if path.exists():
        raise CommandError(f"{path} exists, and nothing is overwritten. Name a new file.")
    if not path.parent.is_dir():
        raise CommandError(f"There is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".zygote-backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                count = _write_tables(archive)
                for own in _own_files():
                    archive.write(own, HOME / own.relative_to(settings.ZYGOTE_HOME))
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    return count


def _write_tables(archive: ZipFile) -> int:
    count, encode = 0, json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    with reading(DEFAULT_DB_ALIAS) as source:
        manifest = Manifest(
            format="zygote-backup",
            version=1,
            made_at=timezone.now(),
            migrations=source.migrations,
            secret_mark=mark(settings.SECRET_KEY),
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for table in tables(source.migrations):
            with archive.open(_member(table), "w", force_zip64=True) as lines:
                lines.write(f"{encode(_header(table))}\n".encode())
                for row in source.rows(table):
                    lines.write(f"{encode(row)}\n".encode())
                    count += 1
    return count


def _as_text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _member(table: Table) -> str:
    return f"tables/{table._meta.db_table}.jsonl"


def _header(table: Table) -> list[str]:
    return [field.attname for field in fields(table)]


def _own_files() -> Iterator[Path]:
    for name in KEPT:
        top = settings.ZYGOTE_HOME / name
        yield from (each for each in [top, *top.rglob("*")] if each.is_file() and "__pycache__" not in each.parts)


def restore(path: Path) -> tuple[int, list[str]]:
    """Gives the number of rows, and what the operator should know."""
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            files = {target: archive.read(name) for name in archive.namelist() if (target := _target(name))}
            with loading(Source(manifest.migrations, lambda table: _rows(archive, table))) as count:
                notes = [note for target, content in files.items() if (note := _put(target, content))]
    except BadZipFile, BadValue, EOFError, LookupError, ValueError, zlib.error:
        raise CommandError(f"{path} is damaged, or not from `zygote backup`. Nothing was loaded.") from None
    if mark(secret_in_force(settings.ZYGOTE_HOME)) != manifest.secret_mark:
        notes.append("Saved keys cannot be read until ZYGOTE_SECRET_KEY is what it was when the backup was made.")
    return count, notes


def _rows(archive: ZipFile, table: Table) -> Iterator[Row]:
    with archive.open(_member(table)) as lines:
        if json.loads(lines.readline()) != _header(table):
            raise ValueError("other columns")
        yield from map(json.loads, lines)


def _target(member: str) -> Path | None:
    parts = PurePosixPath(member).parts
    is_own = len(parts) > 1 and parts[0] == HOME.name and parts[1] in KEPT and ".." not in parts
    return settings.ZYGOTE_HOME.joinpath(*parts[1:]) if is_own and not member.endswith("/") else None


def _put(target: Path, content: bytes) -> str:
    note = ""
    if target.exists() and target.read_bytes() != content:
        aside = target.rename(f"{target}.before-{timezone.now():%Y%m%d-%H%M%S}")
        # Any first command generates a secret, so replacing one is no news.
        note = "" if target.name == "secret" else f"The {target.name} that was there is now {aside}."
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch(0o600)
        target.write_bytes(content)
    return note
