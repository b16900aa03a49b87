"""The product's settings, on a data folder of the test run's own."""

import atexit
import os
import shutil
import tempfile

os.environ["ZYGOTE_HOME"] = tempfile.mkdtemp(prefix="zygote-test-")
os.environ["ZYGOTE_ENV_FILE"] = os.devnull
os.environ["ZYGOTE_WIKIPEDIA_URL"] = "off"
atexit.register(shutil.rmtree, os.environ["ZYGOTE_HOME"], ignore_errors=True)

from zygote_site.settings import *  # noqa: E402, F403
from zygote_site.settings import DATABASES, ZYGOTE_HOME  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(ZYGOTE_HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
