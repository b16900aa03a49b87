from django.apps.registry import Apps
from django.db import migrations, models


def count_runs(apps: Apps, _: object) -> None:
    for trial in apps.get_model("lab", "Trial").objects.all():
        trial.size = trial.runs.count()
        trial.save(update_fields=["size"])


class Migration(migrations.Migration):
    dependencies = [
        ("lab", "0001_initial"),
        ("organisms", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="trial",
            name="size",
            field=models.IntegerField(default=0, help_text="How many runs it has."),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["trial", "id"], name="lab_run_trial_i_7eda93_idx"),
        ),
        migrations.RunPython(count_runs, migrations.RunPython.noop),
    ]
