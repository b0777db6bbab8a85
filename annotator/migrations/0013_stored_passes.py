from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def store_passes(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    results = apps.get_model("annotator", "Qualification").objects.using(editor.connection.alias)
    results.filter(score__gte=models.F("round__pass_mark")).update(passed=True)


class Migration(migrations.Migration):
    dependencies = [("annotator", "0012_imported_names")]

    operations = [
        migrations.AddField("qualification", "passed", models.BooleanField(db_default=False, default=False)),
        migrations.RunPython(store_passes, migrations.RunPython.noop),
    ]
