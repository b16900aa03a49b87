NEEDS_APPROVAL = True


def send_letter(recipient: str) -> str:
    """Send a letter."""
    return f"sent to {recipient}"


def shred_letter(recipient: str) -> str:
    """Shred a letter."""
    return f"shredded for {recipient}"
