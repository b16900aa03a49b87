"""Model calls in one neutral format. No SDK is imported until a provider of its kind is used."""

from cells.llm.client import Client
from cells.llm.clients import client_for, close_clients, list_models, prepare
from cells.llm.key_check import check_key
from cells.llm.limiter import Limiter, limiter_for
from cells.llm.messages import Listed

__all__ = [
    "Client",
    "Limiter",
    "Listed",
    "check_key",
    "client_for",
    "close_clients",
    "limiter_for",
    "list_models",
    "prepare",
]
