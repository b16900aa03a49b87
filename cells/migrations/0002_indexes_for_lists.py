from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cells", "0001_initial"),
        ("organisms", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="cell",
            index=models.Index(
                condition=models.Q(("state", "dead"), _negated=True), fields=["organism", "number"], name="living_cells"
            ),
        ),
    ]
