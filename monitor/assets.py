"""The monitor's scripts and styles: listed for a page, or packed for a file that must work offline."""

import posixpath
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.utils.safestring import SafeString, mark_safe
from pydantic_core import to_json

from monitor.static_urls import own_files

PLUGINS = "js/monitor/plugins"
RELATIVE_IMPORT = re.compile(r'\b(from|import) ?"(\.\.?/[^"]+\.js)"')
CSS_URL = re.compile(r'url\("([^":]+)"\)')
MEDIA_TYPES = {".js": "text/javascript;charset=utf-8", ".css": "text/css;charset=utf-8", ".woff2": "font/woff2"}


def _file(name: str) -> Path:
    return own_files() / name


def _beside(name: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))


def _listed(folder: str, pattern: str) -> list[str]:
    return [f"{folder}/{path.name}" for path in sorted(_file(folder).glob(pattern))]


@dataclass(frozen=True)
class Modules:
    run: list[str]
    """The plugins, then the entry."""
    needed: list[str]
    """Those and all that they import, so that a browser can fetch them at once."""
    styles: list[str]


@cache
def modules_of(entry: str) -> Modules:
    run = [*_listed(PLUGINS, "*.js"), entry]
    needed = list(run)
    for name in needed:
        imported = (_beside(name, match[2]) for match in RELATIVE_IMPORT.finditer(_file(name).read_text("utf-8")))
        needed.extend(other for other in dict.fromkeys(imported) if other not in needed)
    return Modules(run, needed, ["css/monitor.css", *_listed(PLUGINS, "*.css")])


def _data_url(content: bytes, suffix: str) -> str:
    return f"data:{MEDIA_TYPES.get(suffix, 'image/svg+xml')};base64,{b64encode(content).decode()}"


@cache
def packed(name: str) -> str:
    """A static file as a data URL. A module imports others by their names, which an import map then resolves."""
    file = _file(name)
    if file.suffix == ".js":
        text = RELATIVE_IMPORT.sub(lambda match: f'{match[1]} "{_beside(name, match[2])}"', file.read_text("utf-8"))
    elif file.suffix == ".css":
        text = CSS_URL.sub(lambda match: f'url("{packed(_beside(name, match[1]))}")', file.read_text("utf-8"))
    else:
        return _data_url(file.read_bytes(), file.suffix)
    return _data_url(text.encode(), file.suffix)


def packed_entry(modules: Modules) -> str:
    return _data_url("".join(f'import "{name}";' for name in modules.run).encode(), ".js")


def licences(names: list[str]) -> str:
    """Of the vendored libraries among these files, and of the fonts."""
    folders = {posixpath.dirname(name) for name in names if name.startswith("vendor/")} | {"vendor/fonts"}
    return "\n\n".join(
        _file(name).read_text("utf-8") for folder in sorted(folders) for name in _listed(folder, "LICENSE*")
    )


def script_json(value: Any) -> SafeString:
    """JSON that no text can break out of inside a <script>; several times quicker than the `json_script` filter."""
    return mark_safe(to_json(value).decode().replace("<", "\\u003c"))
