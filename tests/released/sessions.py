"""Browser sessions over plain HTTP, for what the REST API does not offer."""

from contextlib import contextmanager

import httpx


def submit_form(session, url, files=None, **fields):
    session.get(url).raise_for_status()
    return session.post(url, data={"csrfmiddlewaretoken": session.cookies["csrftoken"], **fields}, files=files)


@contextmanager
def open_session(url, username, password):
    """Signs in. The session has no `sessionid` cookie if the password is wrong."""
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as session:
        submit_form(session, "/accounts/login/", login=username, password=password)
        yield session
