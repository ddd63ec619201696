import django.utils.timezone
from django.db import migrations, models

import caching.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Leftover",
            fields=[
                ("file", models.CharField(max_length=600, primary_key=True, serialize=False)),
                ("since", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Rendition",
            fields=[
                ("file", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("asset_id", caching.ids.ByteOrderedField(db_index=True, max_length=20)),
                ("content_hash", models.CharField(max_length=32)),
                ("size", models.BigIntegerField(help_text="Unset until the file is written.", null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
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
                ("file", models.CharField(db_index=True, help_text="Its name in storage.", max_length=600)),
                (
                    "content_hash",
                    models.CharField(blank=True, help_text="Empty for a file that others may rewrite.", max_length=32),
                ),
                ("content_type", models.CharField(default="application/octet-stream", max_length=127)),
                ("size", models.BigIntegerField(default=0)),
                ("width", models.IntegerField(help_text="As displayed, after any EXIF rotation.", null=True)),
                ("height", models.IntegerField(null=True)),
                (
                    "frames",
                    models.IntegerField(default=0, help_text="0 unless it is an image that can be transformed."),
                ),
                ("placeholder", models.TextField(blank=True)),
                ("alt", models.TextField(blank=True)),
                ("focus_x", models.FloatField(null=True)),
                ("focus_y", models.FloatField(null=True)),
                ("created_by", models.CharField(blank=True, max_length=80)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
                "indexes": [models.Index(fields=["site", "id"], name="assets_by_age")],
                "constraints": [models.UniqueConstraint(fields=("site", "key"), name="one_asset_per_key")],
            },
        ),
    ]
