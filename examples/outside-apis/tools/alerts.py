import os

import httpx

NEEDS_APPROVAL = True


def send_alert(text: str) -> str:
    """Post one short message to the team's chat. Everyone there sees it."""
    if not (address := os.environ.get("ALERT_URL")):
        raise ValueError("No chat is set up: ALERT_URL is missing. Put the alert in your answer.")
    httpx.post(address, json={"text": text}, timeout=20).raise_for_status()
    return "Sent."
