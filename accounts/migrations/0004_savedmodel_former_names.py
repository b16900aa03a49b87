from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_savedmodel_provider_pricing"),
    ]

    operations = [
        migrations.AddField(
            model_name="savedmodel",
            name="former_names",
            field=models.JSONField(blank=True, default=list, editable=False, help_text="They still resolve to it."),
        ),
    ]
