"""One file for each kind of phenotype. Every module here is imported at start-up, and registers its `Kind`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cells.kinds.base import Kind

KINDS: dict[str, Kind] = {}
