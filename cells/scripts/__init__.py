"""Cells that run code: Python in the sandbox, and built-in functions on the same interface.

After a crash the code starts again from its first line, and each call that had finished gives its stored result.
"""

from cells.scripts.checks import check_code
from cells.scripts.natives import native
from cells.scripts.sandbox import run_snippet
from cells.scripts.script import Script

__all__ = ["Script", "check_code", "native", "run_snippet"]
