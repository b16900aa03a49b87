from hashlib import sha256

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def bind_approvals(apps: Apps, schema_editor: object) -> None:
    """Bind each approval of an MCP tool to the connection that has its server's name now."""
    connections = apps.get_model("connections", "Connection").objects.filter(kind="mcp")
    configured = settings.ZYGOTE_CONFIG.get("external_mcps") or {}
    operator_names = {server["name"] if isinstance(server, dict) else server for server in configured}
    for approval in apps.get_model("consent", "Approval").objects.filter(tool__contains="__"):
        name = approval.tool.partition("__")[0]
        if row := connections.filter(owner_id=approval.user_id, name=name).first():
            approval.server_fingerprint = sha256(f"{row.pk} {row.name} {row.url} {row.sealed}".encode()).hexdigest()
        elif name not in operator_names:  # an approval of an operator's server is bound at its next use
            approval.server_fingerprint = "removed"
        approval.save()


class Migration(migrations.Migration):
    dependencies = [("consent", "0001_initial"), ("connections", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="server_fingerprint",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.RunPython(bind_approvals, migrations.RunPython.noop),
    ]
