from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("organisms", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="organism",
            name="listed_organisms",
        ),
        migrations.RemoveIndex(
            model_name="prompt",
            name="prompts_by_status",
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["organism", "cell", "seq"], name="events_of_a_cell"),
        ),
        migrations.AddIndex(
            model_name="organism",
            index=models.Index(condition=models.Q(("listed", True)), fields=["owner", "created_at"], name="own_by_age"),
        ),
        migrations.AddIndex(
            model_name="organism",
            index=models.Index(
                condition=models.Q(("listed", True)), fields=["owner", "last_used_at"], name="own_by_use"
            ),
        ),
        migrations.AddIndex(
            model_name="organism",
            index=models.Index(
                condition=models.Q(("listed", True), ("team__isnull", False)),
                fields=["team", "created_at"],
                name="shared_by_age",
            ),
        ),
        migrations.AddIndex(
            model_name="organism",
            index=models.Index(
                condition=models.Q(("listed", True), ("team__isnull", False)),
                fields=["team", "last_used_at"],
                name="shared_by_use",
            ),
        ),
        migrations.AddIndex(
            model_name="prompt",
            index=models.Index(
                condition=models.Q(
                    models.Func(
                        "status",
                        output_field=models.BooleanField(),
                        template="%(expressions)s IN ('queued', 'running', 'paused')",
                    )
                ),
                fields=["organism", "seq"],
                name="unfinished_prompts",
            ),
        ),
    ]
