"""Backing up, restoring, and moving from SQLite to PostgreSQL. All three copy the same rows in the same form."""
