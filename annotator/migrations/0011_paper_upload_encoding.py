from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotator", "0010_audit_by_time"),
    ]

    operations = [
        migrations.AddField(
            model_name="paperupload",
            name="encoding",
            field=models.TextField(blank=True, default=""),
        ),
    ]
