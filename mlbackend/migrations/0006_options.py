from django.db import migrations

import mlbackend.models.learning


class Migration(migrations.Migration):
    dependencies = [("mlbackend", "0005_model_history")]

    operations = [
        migrations.AddField("learning", "other_options", mlbackend.models.learning.OptionsField(default=dict)),
        migrations.AddField("trainedmodel", "other_options", mlbackend.models.learning.OptionsField(default=dict)),
    ]
