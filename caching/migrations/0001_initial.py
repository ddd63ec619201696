import django.utils.timezone
from django.db import migrations, models

import caching.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(default=caching.models.new_token, max_length=16)),
                ("secret_key", models.CharField(default=caching.models.new_secret_key, max_length=100)),
                ("untrusted_proxy", models.CharField(default="", max_length=64)),
                ("untrusted_proxy_seen_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("holder", models.CharField(max_length=16)),
                ("expires", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="PointerHome",
            fields=[
                ("mark", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("seen_at", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="SiteVersion",
            fields=[
                ("site", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("version", models.BigIntegerField()),
                ("token", models.CharField(max_length=16)),
                ("access_version", models.BigIntegerField()),
                ("access_token", models.CharField(max_length=16)),
                ("due", models.FloatField(help_text="The next scheduled moment in Unix seconds, or 0.")),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("site", models.CharField(max_length=64)),
                ("version", models.BigIntegerField()),
                ("token", models.CharField(max_length=16)),
                ("tags", models.JSONField(default=list)),
                (
                    "edge_tags",
                    models.JSONField(
                        default=list, help_text="Purged at the edge only; the origin's copies stay valid."
                    ),
                ),
                ("urls", models.JSONField(default=list, help_text="Purged at the edge by URL.")),
                ("events", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("site", "version"), name="one_change_per_version")],
            },
        ),
        migrations.CreateModel(
            name="Cursor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("consumer", models.CharField(max_length=64)),
                ("site", models.CharField(max_length=64)),
                ("version", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("consumer", "site"), name="one_cursor_per_site")],
            },
        ),
    ]
