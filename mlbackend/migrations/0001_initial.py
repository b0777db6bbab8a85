import django.db.models.deletion
from django.db import migrations, models

import annotator.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotator", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("current", models.BooleanField(default=False)),
                ("learner", models.CharField(max_length=50)),
                ("linker", models.CharField(max_length=50)),
                ("encoder", models.CharField(blank=True, max_length=300)),
                ("fallback", models.TextField(blank=True)),
                ("folder", models.CharField(max_length=200)),
                ("data_version", models.PositiveBigIntegerField()),
                ("contexts", models.PositiveIntegerField()),
                ("seconds", models.FloatField()),
                ("scores", annotator.models.fields.DataField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="models", to="annotator.project"
                    ),
                ),
                (
                    "scheme",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="annotator.schemeversion"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "number"), name="model_number"),
                    models.UniqueConstraint(
                        condition=models.Q(("current", True)), fields=("project",), name="one_current_model"
                    ),
                ],
            },
        ),
    ]
