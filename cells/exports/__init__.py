"""Exports that are prepared by a background job, for organisms too large to write out within a request."""
