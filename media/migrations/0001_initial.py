from django.db import migrations, models

import caching.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Asset",
            fields=[
                (
                    "id",
                    caching.ids.ByteOrderedField(
                        default=caching.ids.new_id, max_length=20, primary_key=True, serialize=False
                    ),
                ),
                ("site", models.CharField(max_length=64)),
                ("key", models.CharField(max_length=500)),
                ("private", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
                "constraints": [models.UniqueConstraint(fields=("site", "key"), name="one_asset_per_key")],
            },
        ),
    ]
