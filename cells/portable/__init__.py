"""An organism outside the database: export, import, fork and the report."""

from cells.portable.archive import export_organism
from cells.portable.fork import fork_organism
from cells.portable.report import markdown_report
from cells.portable.restore import MAX_BYTES, import_file, import_organism, room_for

__all__ = [
    "MAX_BYTES",
    "export_organism",
    "fork_organism",
    "import_file",
    "import_organism",
    "markdown_report",
    "room_for",
]
