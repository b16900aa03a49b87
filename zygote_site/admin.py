"""The admin's page of runners, queues and leases."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.template.response import TemplateResponse

from cells.models import Runner
from zygote_site import operations

LEASES_SHOWN = 200


@admin.register(Runner)
class RunnerAdmin(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        context = self.admin_site.each_context(request) | {
            "title": "Runners, queues and leases",
            "runners": operations.runners(),
            "queues": operations.queues(),
            "jobs": self._jobs(),
            "leases": operations.leases()[:LEASES_SHOWN],
            "lease_count": operations.leases().count(),
        }
        return TemplateResponse(request, "admin/operations.html", context)

    def _jobs(self) -> int | str:
        if not settings.REDIS_URL:
            return "run inside the server"

        from redis import RedisError

        with suppress(RedisError):
            return operations.jobs_waiting()
        return "unknown: Redis is unreachable"
