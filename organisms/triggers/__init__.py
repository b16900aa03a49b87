"""Schedules and webhooks: prompts that are sent for a person, under a daily cap."""
