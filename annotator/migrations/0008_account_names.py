import unicodedata

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def fold_names(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Where accounts share a folded name, it goes to the oldest that can sign in. The others keep their exact names."""
    users = apps.get_model("annotator", "User").objects.using(schema_editor.connection.alias)
    taken = set()
    for user in sorted(users.all(), key=lambda user: (not user.is_active, user.password.startswith("!"), user.pk)):
        folded = unicodedata.normalize("NFKC", " ".join(user.username.split())).upper().casefold()
        folded = unicodedata.normalize("NFKC", folded.replace("i\u0307", "i"))
        if folded not in taken:
            taken.add(folded)
            users.filter(pk=user.pk).update(folded_name=folded)


class Migration(migrations.Migration):
    dependencies = [("annotator", "0007_round_changed")]

    operations = [
        migrations.AddField("user", "folded_name", models.TextField(editable=False, null=True, unique=True)),
        migrations.AddField("user", "reset_links_made", models.PositiveIntegerField(db_default=0, default=0)),
        migrations.AddField("user", "may_replace_project", models.BooleanField(db_default=False, default=False)),
        migrations.RunPython(fold_names, migrations.RunPython.noop),
    ]
