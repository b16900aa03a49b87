"""Addresses for Zygote's own static files that change when any of them does, so that a browser can keep them all.

The version is a folder in the address, which scripts' and styles' relative imports inherit.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.storage import StaticFilesStorage

OWN_FOLDERS = ("css/", "img/", "js/", "vendor/")


def own_files() -> Path:
    return Path(settings.ASSETS) / "static"


@cache
def versioned_url() -> str:
    digest = sha256()
    for file in sorted(filter(Path.is_file, own_files().rglob("*"))):
        digest.update(file.name.encode() + file.read_bytes())
    return f"{settings.STATIC_URL}{digest.hexdigest()[:12]}/"


class VersionedStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return versioned_url() + name if name and name.startswith(OWN_FOLDERS) else super().url(name)
