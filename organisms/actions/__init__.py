"""Everything that a person can do to an organism. Each action checks access and input itself."""

from organisms.actions.blackboard import put_artifact
from organisms.actions.lifecycle import create_organism, decompose, organism_json, update_organism
from organisms.actions.prompts import send_prompt
from organisms.actions.steering import cancel_cell, cancel_prompt, message_cell, pause_prompt, resume_prompt
from organisms.defaults import settings_of
from organisms.shapes import prompt_json

__all__ = [
    "cancel_cell",
    "cancel_prompt",
    "create_organism",
    "decompose",
    "message_cell",
    "organism_json",
    "pause_prompt",
    "prompt_json",
    "put_artifact",
    "resume_prompt",
    "send_prompt",
    "settings_of",
    "update_organism",
]
