"""Django's settings, from the environment, `.env` and the data folder."""

import logging
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import global_settings
from django.utils.csp import CSP

from zygote_site import addresses, home

home.load_env_file()

from accounts.settings import *  # noqa: E402, F403

ZYGOTE_HOME = home.data_folder()
ZYGOTE_CONFIG = home.site_config(ZYGOTE_HOME)
ZYGOTE_URL = addresses.public_url()
ZYGOTE_ALLOW_PRIVATE = addresses.private_pairs()
REDIS_URL = addresses.address("REDIS_URL", ("redis", "rediss"), "redis://host:6379/0")

SECRET_KEY = home.secret_in_force(ZYGOTE_HOME)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if ZYGOTE_URL:
    _host = urlsplit(ZYGOTE_URL).hostname or ""
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
    CSRF_TRUSTED_ORIGINS = [ZYGOTE_URL]
if ZYGOTE_URL.startswith("https://"):
    # Zygote itself speaks plain HTTP, so an https address means that a proxy stands in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(ZYGOTE_URL).netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and its preload list, would bind other sites of the operator's.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# No form-action: browsers apply it to the redirect that takes a sign-in to an OpenID Connect provider.
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}

DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
MAX_FILE_BODY_BYTES = 256 * 2**20

ZYGOTE_APPS = [
    "monitor",
    "lab",
    "cells",
    "cells.exports",
    "cells.fossils",
    "cells.tissues",
    "cells.external",
    "organisms",
    "organisms.consent",
    "organisms.documents",
    "organisms.quarantine",
    "organisms.triggers",
    "genome",
    "accounts",
    "accounts.connections",
]
INSTALLED_APPS = [
    "zygote_site",
    *ZYGOTE_APPS,
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    *SIGN_IN_APPS,  # noqa: F405
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "accounts.middleware.SlashMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "accounts.middleware.RefusalMiddleware",
    "zygote_site.web.idempotency.IdempotencyMiddleware",
]
ROOT_URLCONF = "zygote_site.urls"
CSRF_FAILURE_VIEW = "zygote_site.web.errors.stale_form"
ASGI_APPLICATION = "zygote_site.asgi.application"
TIME_ZONE = "UTC"
USE_I18N = False

# A wheel carries the two folders inside this package; a clone has them beside it.
PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
STORAGES = global_settings.STORAGES | {"staticfiles": {"BACKEND": "monitor.static_urls.VersionedStorage"}}

DATABASES = {"default": addresses.database(ZYGOTE_HOME)}

CHANNEL_LAYERS = {
    "default": {"BACKEND": "organisms.layers.redis.RedisLayer", "CONFIG": {"hosts": [REDIS_URL]}}
    if REDIS_URL
    else {"BACKEND": "organisms.layers.memory.MemoryLayer"}
}

CELERY = {
    "task_default_queue": "zygote",
    "task_ignore_result": True,
    "task_acks_late": True,
    "worker_prefetch_multiplier": 1,
    "worker_hijack_root_logger": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "broker_transport_options": {"socket_connect_timeout": 2, "max_retries": 1},
    "beat_scheduler": "celery.beat:Scheduler",  # Intervals need no file of past runs.
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["accounts.allowance.Throttle"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "accounts.rest.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "accounts.rest.error_response",
    "COERCE_DECIMAL_TO_STRING": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Zygote",
    "VERSION": "1",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`, or be signed in. Errors are `{code, detail, fields?}`.",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    # Without the usual hook, choices stay inline: unrelated fields share the name "kind".
    "POSTPROCESSING_HOOKS": ["organisms.api.base.describe_errors"],
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    # A script that calls `ask` keeps the logging that it has set up.
    "root": {} if logging.root.handlers else {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # The reply says what to set.
        "psycopg.pool": {"level": "ERROR"},  # Whoever wanted the connection reports its lack.
    },
}
