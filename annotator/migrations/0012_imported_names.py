from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def flag_imported_names(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Until now, an unusable password was their only sign."""
    users = apps.get_model("annotator", "User").objects.using(editor.connection.alias)
    users.filter(password__startswith="!").update(is_imported=True)


class Migration(migrations.Migration):
    dependencies = [("annotator", "0011_paper_upload_encoding")]

    operations = [
        migrations.AddField("user", "is_imported", models.BooleanField(db_default=False, default=False)),
        migrations.RunPython(flag_imported_names, migrations.RunPython.noop),
    ]
