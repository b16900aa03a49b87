"""Serving: Daphne, and what stands between it and the views."""
