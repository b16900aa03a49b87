"""The Django settings for signing in."""

import os as _os

import environ as _environ
from django.core.exceptions import ImproperlyConfigured as _Misconfigured


def _variable(name: str) -> str:
    return _os.environ.get(name, "").strip()


def _parse_mailer(url: str) -> dict[str, object]:
    """Convert `EMAIL_URL` to an entry of `MAILERS`. django-environ returns the deprecated `EMAIL_*` names."""
    parsed = _environ.Env.email_url_config(url)
    options = {}
    if parsed["EMAIL_BACKEND"].endswith(".smtp.EmailBackend"):
        if not parsed["EMAIL_HOST"]:
            raise ValueError("The URL has no host.")
        options = {
            "host": parsed["EMAIL_HOST"],
            "port": parsed["EMAIL_PORT"],
            "username": parsed["EMAIL_HOST_USER"],
            "password": parsed["EMAIL_HOST_PASSWORD"],
            "use_tls": bool(parsed.get("EMAIL_USE_TLS")),
            "use_ssl": bool(parsed.get("EMAIL_USE_SSL")),
            "timeout": 20,
        }
    elif parsed["EMAIL_BACKEND"].endswith(".filebased.EmailBackend"):
        options = {"file_path": parsed["EMAIL_FILE_PATH"]}
    return {"BACKEND": parsed["EMAIL_BACKEND"], "OPTIONS": options}


AUTH_USER_MODEL = "accounts.User"
SIGN_IN_APPS = ["allauth", "allauth.account", "allauth.socialaccount"]
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"

ACCOUNT_ADAPTER = "accounts.sign_in.Adapter"
ACCOUNT_FORMS = {"login": "accounts.sign_in.LoginForm", "change_password": "accounts.sign_in.ChangePasswordForm"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_UNIQUE_EMAIL = False
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {"login": "120/m/ip", "login_failed": "10/m/ip,5/5m/key", "reset_password": "10/m/ip,3/15m/key"}
ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if _variable("ZYGOTE_URL").startswith("https://") else "http"

# The rate limits live in the database, so that every process counts together and a restart forgets nothing.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

# `zygote serve` speaks no TLS, so an https address means that a proxy stands in front.
_proxies = _variable("ZYGOTE_PROXIES") or ("1" if ACCOUNT_DEFAULT_HTTP_PROTOCOL == "https" else "0")
if not _proxies.isdecimal():
    raise _Misconfigured("ZYGOTE_PROXIES must be the number of reverse proxies in front of Zygote, such as 1.")
ALLAUTH_TRUSTED_PROXY_COUNT = int(_proxies)

MAILERS: dict[str, dict[str, object]] = {"default": {"OPTIONS": {"host": "localhost"}}}  # unused without EMAIL_URL
ZYGOTE_MAIL = bool(_variable("EMAIL_URL"))
if ZYGOTE_MAIL:
    try:
        MAILERS["default"] = _parse_mailer(_variable("EMAIL_URL"))
    except ValueError, _Misconfigured:
        raise _Misconfigured("EMAIL_URL must look like smtp+tls://user:password@mail.example.com:587.") from None
    if not _variable("ZYGOTE_MAIL_FROM"):
        raise _Misconfigured("With EMAIL_URL, set ZYGOTE_MAIL_FROM to the address that mail comes from.")
    DEFAULT_FROM_EMAIL = _variable("ZYGOTE_MAIL_FROM")

ZYGOTE_OIDC = bool(_variable("ZYGOTE_OIDC_URL"))
ZYGOTE_OIDC_SIGN_UP = _variable("ZYGOTE_OIDC_SIGN_UP").lower() in ("1", "true", "yes", "on")
SOCIALACCOUNT_ADAPTER = "accounts.sign_in.SingleSignOnAdapter"
if ZYGOTE_OIDC:
    if not _variable("ZYGOTE_OIDC_CLIENT_ID"):
        raise _Misconfigured("With ZYGOTE_OIDC_URL, set ZYGOTE_OIDC_CLIENT_ID and ZYGOTE_OIDC_SECRET too.")
    SIGN_IN_APPS.append("allauth.socialaccount.providers.openid_connect")
    _app = {
        "provider_id": "oidc",
        "name": _variable("ZYGOTE_OIDC_NAME") or "single sign-on",
        "client_id": _variable("ZYGOTE_OIDC_CLIENT_ID"),
        "secret": _variable("ZYGOTE_OIDC_SECRET"),
        "settings": {"server_url": _variable("ZYGOTE_OIDC_URL").rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_app]}}
