"""Migrations describe the models, and one that exists is never edited or removed."""

import hashlib
from pathlib import Path

import pytest
from django.core.management import call_command

from tests.site.test_requirements import PACKAGES
from tests.support.served import REPOSITORY

CHECKSUM_FILE = Path(__file__).with_name("migrations.sha256")


def read_checksums():
    return {path: checksum for checksum, path in map(str.split, CHECKSUM_FILE.read_text().splitlines())}


def compute_checksums():
    # `read_text` normalizes the line endings of a checkout.
    return {
        path.relative_to(REPOSITORY).as_posix(): hashlib.sha256(path.read_text("utf-8").encode()).hexdigest()
        for package in PACKAGES
        for path in (REPOSITORY / package).glob("**/migrations/[0-9]*.py")
    }


def test_no_recorded_migration_is_edited_or_removed():
    checksums = compute_checksums()
    changed = [path for path, checksum in read_checksums().items() if checksums.get(path) != checksum]
    assert not changed, f"Databases have already applied {changed}. Restore each file, and add a new migration."


def test_every_migration_is_recorded():
    recorded = read_checksums()
    lines = [f"{checksum}  {path}" for path, checksum in sorted(compute_checksums().items()) if path not in recorded]
    assert not lines, "\n".join([f"Add to {CHECKSUM_FILE.relative_to(REPOSITORY)}:", *lines])


@pytest.mark.django_db
def test_the_models_need_no_new_migration():
    call_command("makemigrations", check=True, dry_run=True)
