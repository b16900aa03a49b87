"""Tissues: their stored wiring and its history, and the routing of signals through them."""
