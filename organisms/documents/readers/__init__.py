"""Turning a file into Markdown-like text, in a process of its own that has caps on time and memory. No Django here."""

from organisms.documents.readers.capped import MAX_BYTES, check_size, read

__all__ = ["MAX_BYTES", "check_size", "read"]
