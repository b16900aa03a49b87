import logging
import threading

from django.core.mail import send_mail

from accounts.actions.links import mailed_password_link
from accounts.models import User

logger = logging.getLogger(__name__)

LETTER = """Someone asked to reset the password of {name} on Zygote. This link works once, within an hour:

{url}

If it was not you, there is nothing to do.
"""


def mail_password_links(email: str, site_url: str) -> None:
    """Sends from a thread, so that neither a delay nor an error shows whether the address has an account."""
    for user in User.objects.filter(email__iexact=email, is_active=True):
        if user.has_usable_password():  # whoever came by single sign-on must not outlast their account there
            letter = LETTER.format(name=user.username, url=site_url + mailed_password_link(user))
            threading.Thread(target=_send, args=(user.email, letter)).start()


def _send(to: str, letter: str) -> None:
    try:
        send_mail("Reset your Zygote password", letter, None, [to])
    except OSError as error:
        logger.error("A password link could not be mailed. Check EMAIL_URL. %s", error)
