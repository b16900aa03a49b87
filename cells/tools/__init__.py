"""One file for each family of tools. Every module here is imported at start-up, and registers its own."""
