from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import mlbackend.models.learning

TABLES, COLUMNS = ("learning", "trainedmodel"), ("encoder", "generator")


def columns_to_options(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for table in TABLES:
        rows = apps.get_model("mlbackend", table).objects.using(schema_editor.connection.alias)
        for row in rows.values("pk", *COLUMNS):
            rows.filter(pk=row["pk"]).update(options={name: row[name] for name in COLUMNS if row[name]})


def options_to_columns(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for table in TABLES:
        rows = apps.get_model("mlbackend", table).objects.using(schema_editor.connection.alias)
        for pk, options in rows.values_list("pk", "options"):
            rows.filter(pk=pk).update(**{name: options.get(name, "") for name in COLUMNS})


class Migration(migrations.Migration):
    dependencies = [("mlbackend", "0005_model_history")]

    operations = [
        *(
            migrations.AddField(table, "options", mlbackend.models.learning.OptionsField(default=dict))
            for table in TABLES
        ),
        migrations.RunPython(columns_to_options, options_to_columns),
        *(migrations.RemoveField(table, column) for table in TABLES for column in COLUMNS),
    ]
