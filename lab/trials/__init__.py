"""Trials: tasks run over variants under one spending limit."""
