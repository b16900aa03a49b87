"""Checks an API key without a billable request. A model list proves nothing by itself: many are public."""

from dataclasses import replace

from cells.llm.clients import client_for, list_models
from cells.llm.errors import ModelError
from cells.llm.messages import Endpoint

INVALID_KEY = "zygote-key-check-invalid"
UNAUTHORIZED, FORBIDDEN = 401, 403


async def check_key(endpoint: Endpoint) -> bool:
    """For an endpoint whose model list was read. Raises ModelError if the server rejects its key, or requires one.

    Returns False if it has a key, but the server responds to that key as it does to an invalid one.
    """
    control = replace(endpoint, api_key=INVALID_KEY)
    if endpoint.api_key and await _is_listing_denied(control):
        return True
    error = await client_for(endpoint).send_malformed_request()
    if error and error.status == UNAUTHORIZED:
        raise error
    if not endpoint.api_key and not (error and error.status == FORBIDDEN):
        return True
    control_error = await client_for(control).send_malformed_request()
    control_status = control_error and control_error.status
    # A 403 can be about the model. It is about the key if an invalid key gets the same status.
    if error and error.status == control_status == FORBIDDEN:
        raise error
    responded = error is None or error.status is not None
    return not endpoint.api_key or (responded and control_status in (UNAUTHORIZED, FORBIDDEN))


async def _is_listing_denied(endpoint: Endpoint) -> bool:
    try:
        await list_models(endpoint)
    except ModelError as error:
        # Gemini rejects an invalid key with 400.
        return error.status in (400, UNAUTHORIZED, FORBIDDEN)
    return False
