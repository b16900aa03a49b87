from django.conf import settings
from django.db import models

from organisms.models import Organism


class Approval(models.Model):
    """A person's standing leave for a tool, in the prompts that they pay for. No export or fork carries it."""

    organism = models.ForeignKey(Organism, models.CASCADE, related_name="approvals", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="approvals")
    tool = models.CharField(max_length=200)
    server_fingerprint = models.CharField(max_length=64, blank=True, default="")
    """Of the MCP server that it covers. Empty for other tools, and until the first use if the server was missing."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organism", "user", "tool"], name="one_approval_for_a_tool")]
