import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import caching.models.log


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="EdgeAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("layer", models.CharField(max_length=64)),
                ("site", models.CharField(db_index=True, max_length=64)),
                ("version", models.BigIntegerField(help_text="Empty for a second purge.", null=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("done", "Done"), ("best effort", "Best Effort"), ("failed", "Failed")], max_length=16
                    ),
                ),
                ("detail", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="EdgeHealth",
            fields=[
                ("layer", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("successes", models.BigIntegerField(default=0)),
                ("errors", models.BigIntegerField(default=0)),
                ("errors_in_a_row", models.IntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("not_before", models.FloatField(default=0)),
                ("rate_limited_at", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(default=caching.models.log.new_token, max_length=16)),
                ("secret_key", models.CharField(default=caching.models.log.new_secret_key, max_length=100)),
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
            name="MirroredSite",
            fields=[
                ("site", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "read",
                    models.BigIntegerField(default=0, help_text="The last version whose pages are marked as outdated."),
                ),
                ("epoch", models.CharField(help_text="The Worker ignores pointers from any other.", max_length=16)),
                ("fingerprint", models.CharField(default="", max_length=64)),
                ("record", models.JSONField(default=dict, help_text="What KV holds under the site's key.")),
                ("check_at", models.FloatField(default=0, help_text="When there is work even without a change.")),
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
            name="SecondPurge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("layer", models.CharField(max_length=64)),
                ("site", models.CharField(max_length=64)),
                ("tags", models.JSONField(default=list)),
                ("urls", models.JSONField(default=list)),
                ("due", models.FloatField(db_index=True)),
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
        migrations.CreateModel(
            name="EdgeUrl",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tag", models.CharField(max_length=200)),
                ("url", models.TextField()),
                ("expires", models.FloatField(db_index=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("tag", "url"), name="one_url_per_tag")],
            },
        ),
        migrations.CreateModel(
            name="MirroredPage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.CharField(max_length=200)),
                ("locale", models.CharField(help_text="Empty for the URL without a locale.", max_length=64)),
                ("listed", models.BooleanField(default=True)),
                ("outdated_by", models.BigIntegerField(help_text="The first version that KV may lack.", null=True)),
                (
                    "digest",
                    models.CharField(
                        default="", help_text="Of what KV holds; empty when that is unknown.", max_length=64
                    ),
                ),
                ("written_at", models.FloatField(default=0)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pages", to="caching.mirroredsite"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MirroredTag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tag", models.CharField(db_index=True, max_length=200)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="caching.mirroredpage"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="mirroredpage",
            index=models.Index(fields=["site", "outdated_by"], name="outdated_mirrors"),
        ),
        migrations.AddConstraint(
            model_name="mirroredpage",
            constraint=models.UniqueConstraint(fields=("site", "slug", "locale"), name="one_mirror_per_address"),
        ),
    ]
