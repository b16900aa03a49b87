from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Sum


def backfill_assumed_cost(apps: Apps, schema_editor: object) -> None:
    """Sums the assumed cost of the prompts that each trial's spent_usd already includes."""
    Trial, Prompt = apps.get_model("lab", "Trial"), apps.get_model("organisms", "Prompt")
    for trial in Trial.objects.filter(spent_usd__gt=0):
        uncounted = [
            *trial.runs.filter(state="running").values_list("prompt", flat=True),
            *trial.runs.filter(state="judging").values_list("judge_prompt", flat=True),
            *Trial.objects.filter(pk=trial.pk, improvement__stage="breeding").values_list(
                "improvement__prompt", flat=True
            ),
        ]
        prompts = Prompt.objects.filter(organism__launch__trial=trial).exclude(pk__in=[id for id in uncounted if id])
        total = prompts.aggregate(total=Sum("assumed_cost_usd", default=0))["total"]
        trial.assumed_cost_usd = min(total, trial.spent_usd)
        trial.save(update_fields=["assumed_cost_usd"])


class Migration(migrations.Migration):
    dependencies = [
        ("lab", "0002_indexes_for_lists"),
    ]

    operations = [
        migrations.AddField(
            model_name="trial",
            name="assumed_cost_usd",
            field=models.FloatField(default=0, help_text="The part of spent_usd whose outcome is unknown."),
        ),
        migrations.AddField(
            model_name="trial",
            name="ignored_columns",
            field=models.JSONField(default=list, help_text="The columns of its task file that were not read."),
        ),
        migrations.RunPython(backfill_assumed_cost, migrations.RunPython.noop),
    ]
