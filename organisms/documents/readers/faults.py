from accounts.errors import Refusal

MAX_CHARACTERS = 80_000_000


class Unreadable(Refusal):
    """Tells the file's owner what is wrong with it, and what to do."""

    status = 422
    code = "damaged"


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise Unreadable(f"It holds more than {MAX_CHARACTERS:,} characters of text. Split it.", code="too_large")
