import json
import sys
from argparse import Namespace

from django.conf import settings

from zygote_site.addresses import USUAL_URL
from zygote_site.startup import prepare


def run(options: Namespace) -> None:
    prepare()

    from accounts.actions import add_user
    from accounts.admins import admins

    user, token, path = add_user(options.name, options.admin)
    link = (settings.ZYGOTE_URL or USUAL_URL) + path
    if options.json:
        print(json.dumps({"username": user.username, "token": token, "password_link": link}))
    else:
        print(f"User:          {user.username}{' (admin)' if user.is_superuser else ''}")
        print(f"Password link: {link}")
        print(f"API token:     {token}")
        print("The link works once, and the token is not shown again.")
    if user.is_superuser and (first := admins().first()) and first != user:
        print(
            f"Commands such as `zygote ask` act as {first.username}, whose organisms and models are not this user's. "
            f"For a token to those: zygote adduser {first.username}",
            file=sys.stderr,
        )
