"""Real parts for tests. The fixtures are in tests/conftest.py, and each module here shows its own use."""
