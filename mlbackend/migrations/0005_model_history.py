from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_the_current_models(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    alias = schema_editor.connection.alias
    current = apps.get_model("mlbackend", "TrainedModel").objects.using(alias).filter(current=True)
    kept = apps.get_model("mlbackend", "Learning").objects.using(alias).filter(pinned=True).values("project")
    current.update(was_current=True)
    current.filter(project__in=kept).update(chosen=True)


class Migration(migrations.Migration):
    dependencies = [("mlbackend", "0004_generator")]

    operations = [
        migrations.AddField(
            model_name="trainedmodel", name="chosen", field=models.BooleanField(db_default=False, default=False)
        ),
        migrations.AddField(
            model_name="trainedmodel", name="was_current", field=models.BooleanField(default=None, null=True)
        ),
        migrations.RunPython(mark_the_current_models, migrations.RunPython.noop),
    ]
