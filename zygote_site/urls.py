from importlib.util import find_spec

from django.conf import settings
from django.contrib import admin
from django.urls import URLResolver, include, path


def routes(prefix: str, module: str) -> list[URLResolver]:
    """Of each app that has this module."""
    apps = [app for app in reversed(settings.ZYGOTE_APPS) if find_spec(f"{app}.{module.split('.')[0]}")]
    return [path(prefix, include(f"{app}.{module}")) for app in apps]


urlpatterns = [*routes("api/v1/", "api.urls"), *routes("", "urls"), path("admin/", admin.site.urls)]

handler400 = "zygote_site.web.errors.bad_request"
handler403 = "zygote_site.web.errors.forbidden"
handler404 = "zygote_site.web.errors.not_found"
handler500 = "zygote_site.web.errors.server_error"
