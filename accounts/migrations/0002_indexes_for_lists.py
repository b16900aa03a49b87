from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="provider",
            index=models.Index(condition=models.Q(("open_to_all", True)), fields=["id"], name="open_providers"),
        ),
    ]
