"""The operator's MCP servers, as `external_mcps` in config.yaml gives them."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

NAME = re.compile(r"[A-Za-z](?:[_-]?[A-Za-z0-9]){0,31}")
MAX_NAME = 32
NAME_RULE = f"Use up to {MAX_NAME} letters and digits, a letter first, with single hyphens or underscores between them."
CALL_SECONDS = 120
HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")
HEADER_VALUE = re.compile(r"[ -~]{1,8192}")
PROTOCOL_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "mcp-session-id"}


def checked_name(name: str) -> str:
    if len(name) > MAX_NAME or not NAME.fullmatch(name):
        raise ValueError(NAME_RULE)
    return name


def checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    headers = {name.strip(): value.strip() for name, value in headers.items()}
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name):
            raise ValueError("A header's name has letters, digits and hyphens, such as X-Api-Key.")
        if name.lower() in PROTOCOL_HEADERS:
            raise ValueError(f"Zygote sets {name} itself.")
        if not HEADER_VALUE.fullmatch(value):
            raise ValueError(f"{name} needs a value: one line, without accented letters or non-breaking spaces.")
    return headers


class ConfiguredServer(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = Field("", pattern=r"^https?://[^\s/]\S*$")
    headers: Annotated[dict[str, str], AfterValidator(checked_headers)] = {}
    read_only: list[str] | None = None
    """The tools that only read. Without it, the server's own hints count."""
    timeout_seconds: float = Field(CALL_SECONDS, gt=0)
    type: Literal["stdio", "http", "streamable-http"] | None = None
    """Follows from `command` or `url`. It is accepted because other clients' examples have it."""

    @field_validator("env", mode="before")
    @classmethod
    def _names_are_passed_on(cls, env: Any) -> Any:
        if isinstance(env, list):
            if unset := [name for name in map(str, env) if name not in os.environ]:
                raise ValueError(f"{unset[0].partition('=')[0]} is not set. List names, or write NAME: value.")
            return {name: os.environ[name] for name in env}
        if isinstance(env, dict):
            return {name: str(value).lower() if isinstance(value, bool) else value for name, value in env.items()}
        return env

    @model_validator(mode="after")
    def _one_way_to_reach_it(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("Give either a command or a url.")
        if (self.url and (self.args or self.env or self.cwd)) or (self.command and self.headers):
            raise ValueError("args, env and cwd go with a command, and headers with a url.")
        return self


def _by_name(given: Any) -> Any:
    if not isinstance(given, list):
        return given
    named = {str(each["name"]): dict(each) for each in given if isinstance(each, dict) and "name" in each}
    if len(named) < len(given):
        raise ValueError("In a list, each server needs a name of its own.")
    for each in named.values():
        del each["name"]
    return named


ExternalMcps = Annotated[
    dict[Annotated[str, AfterValidator(checked_name)], ConfiguredServer], BeforeValidator(_by_name)
]
