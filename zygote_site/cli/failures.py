"""A command that fails says why in a line, without a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db import Error as DatabaseError

from accounts.errors import Refusal

INTERRUPTED = 130


def reason(error: Exception) -> str:
    if isinstance(error, Refusal | ImproperlyConfigured | CommandError):
        return str(error)
    if isinstance(error, DatabaseError):
        return f"The database failed: {str(error).strip().rstrip('.')}. `zygote doctor` says how to mend it."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Unexpected {type(error).__name__}: {error}. Run it again with ZYGOTE_TRACEBACK=1 to see where."


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if os.environ.get("ZYGOTE_TRACEBACK"):
            raise
        sys.exit(f"zygote: {reason(error)}")
