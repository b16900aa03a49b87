"""Organisms at work while their machines, their database, their bus and their model fail at random."""
