from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fossils", "0001_initial"),
        ("organisms", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="fossil",
            index=models.Index(fields=["organism", "id"], name="fossils_in_order"),
        ),
    ]
