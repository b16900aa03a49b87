"""Every write to accounts."""

from accounts.actions.links import invite, password_link, redeem, revoke_link, setup_path
from accounts.actions.providers import delete_model, delete_provider, save_model, save_provider
from accounts.actions.teams import add_member, create_team, delete_team, remove_member, rename_team, set_role
from accounts.actions.users import add_user, create_token, first_admin, revoke_token

__all__ = [
    "add_member",
    "add_user",
    "create_team",
    "create_token",
    "delete_model",
    "delete_provider",
    "delete_team",
    "first_admin",
    "invite",
    "password_link",
    "redeem",
    "remove_member",
    "rename_team",
    "revoke_link",
    "revoke_token",
    "save_model",
    "save_provider",
    "set_role",
    "setup_path",
]
