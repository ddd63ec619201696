import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import caching.ids
import cms.models.access
import cms.models.index
import cms.models.sites
import cms.models.webhooks


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Attempts",
            fields=[
                ("budget", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("count", models.IntegerField()),
                ("ends_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=63)),
                ("label", models.CharField(blank=True, max_length=200)),
                ("public", models.BooleanField(default=False)),
                ("singleton", models.BooleanField(default=False)),
                ("url_pattern", models.CharField(blank=True, max_length=500)),
                ("fields", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event_id", models.CharField(max_length=64)),
                ("type", models.CharField(max_length=40)),
                ("first_version", models.BigIntegerField()),
                ("version", models.BigIntegerField()),
                ("body", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("awaitingPurge", "Waiting for the CDN"),
                            ("pending", "Waiting"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                        ],
                        default="awaitingPurge",
                        max_length=13,
                    ),
                ),
                ("failures", models.IntegerField(default=0)),
                ("last_outcome", models.CharField(blank=True, max_length=300)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("data", models.JSONField(default=dict)),
                ("created_by", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "id",
                    caching.ids.ByteOrderedField(
                        default=caching.ids.new_id, max_length=20, primary_key=True, serialize=False
                    ),
                ),
                ("revision", models.IntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[("draft", "Draft"), ("published", "Published"), ("changed", "Changed")],
                        default="draft",
                        max_length=9,
                    ),
                ),
                ("published_at", models.DateTimeField(blank=True, null=True)),
                ("publish_at", models.DateTimeField(blank=True, null=True)),
                ("scheduled_data", models.JSONField(blank=True, null=True)),
                ("unpublish_at", models.DateTimeField(blank=True, null=True)),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="cms.collection",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="PublishHook",
            fields=[
                ("id", models.CharField(default=caching.ids.new_id, max_length=20, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("secret", models.CharField(default=cms.models.webhooks.new_secret, max_length=100)),
                ("former_secret", models.CharField(blank=True, max_length=100)),
                ("former_expires_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("refused_at", models.DateTimeField(blank=True, null=True)),
                ("refused_because", models.CharField(blank=True, max_length=300)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                (
                    "id",
                    caching.ids.ByteOrderedField(
                        default=caching.ids.new_id, max_length=20, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("scheduled", "Scheduled"),
                            ("published", "Published"),
                            ("failed", "Failed"),
                            ("unpublished", "Unpublished"),
                            ("rolledBack", "Rolled back"),
                        ],
                        default="draft",
                        max_length=11,
                    ),
                ),
                ("failure", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("publish_at", models.DateTimeField(blank=True, null=True)),
                ("unpublish_at", models.DateTimeField(blank=True, null=True)),
                ("published_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Role",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=63)),
                ("permissions", models.JSONField(default=list)),
                ("manage", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="SearchText",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_id", caching.ids.ByteOrderedField(db_index=True, max_length=20)),
                ("stages", models.SmallIntegerField()),
                ("digest", models.BigIntegerField()),
                ("words", cms.models.index.WordsField()),
            ],
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("frontend_url", models.CharField(blank=True, max_length=500)),
                ("preview_url", models.CharField(blank=True, max_length=500)),
                ("cors_origins", models.JSONField(blank=True, default=list)),
                ("locales", models.JSONField(default=cms.models.sites.default_locales)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("schema_token", models.CharField(editable=False, max_length=16)),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                ("time_zone", models.CharField(blank=True, max_length=64)),
                ("password_exposed", models.BooleanField(default=False, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
            managers=[
                ("objects", cms.models.access.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="DeliveryAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("milliseconds", models.IntegerField()),
                ("status", models.IntegerField(help_text="The HTTP status, if the receiver answered.", null=True)),
                ("outcome", models.CharField(max_length=300)),
                (
                    "response",
                    models.TextField(blank=True, help_text="The start of the answer to an attempt that failed."),
                ),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="cms.delivery"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="IndexKey",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "key", "tie", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", caching.ids.ByteOrderedField(max_length=700)),
                ("tie", caching.ids.ByteOrderedField(max_length=20)),
                ("item_id", caching.ids.ByteOrderedField(max_length=20)),
                ("stages", models.SmallIntegerField()),
            ],
            options={
                "indexes": [models.Index(fields=["item_id"], name="key_by_item")],
            },
        ),
        migrations.CreateModel(
            name="FormerSlug",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("locale", models.CharField(blank=True, max_length=35)),
                ("slug", models.CharField(max_length=200)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cms.collection",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="former_slugs", to="cms.item"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("message_id", models.CharField(max_length=255)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("status", models.IntegerField(default=200)),
                ("summary", models.CharField(max_length=500)),
                ("result", models.JSONField(null=True)),
                ("repeats", models.IntegerField(default=0)),
                (
                    "hook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="receipts", to="cms.publishhook"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReleaseEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.JSONField(blank=True, null=True)),
                ("revision", models.IntegerField(blank=True, null=True)),
                ("previous", models.JSONField(blank=True, null=True)),
                ("failure", models.JSONField(blank=True, default=list)),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cms.item",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="cms.release",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "release entries",
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "item", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.IntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("saved", "Saved"), ("autosaved", "Autosaved"), ("reverted", "Reverted")],
                        default="saved",
                        max_length=9,
                    ),
                ),
                ("data", models.JSONField()),
                ("author", models.CharField(max_length=64)),
                ("author_name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("published_at", models.DateTimeField(blank=True, null=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="cms.item",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="publishhook",
            name="role",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="publish_hooks", to="cms.role"
            ),
        ),
        migrations.AddField(
            model_name="role",
            name="site",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="roles", to="cms.site"
            ),
        ),
        migrations.AddField(
            model_name="release",
            name="site",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="releases", to="cms.site"
            ),
        ),
        migrations.AddField(
            model_name="publishhook",
            name="site",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cms.site"),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "role",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="memberships", to="cms.role"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="cms.site",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.CharField(default=caching.ids.new_id, max_length=20, primary_key=True, serialize=False)),
                ("email", models.EmailField(max_length=150)),
                ("hashed", models.CharField(max_length=64, unique=True)),
                ("invited_by", models.CharField(max_length=64)),
                ("mailed", models.BooleanField()),
                ("expires_at", models.DateTimeField()),
                (
                    "role",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="invitations", to="cms.role"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="cms.site",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="collection",
            name="site",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="collections", to="cms.site"
            ),
        ),
        migrations.CreateModel(
            name="BlockType",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=63)),
                ("label", models.CharField(blank=True, max_length=200)),
                ("fields", models.JSONField(default=list)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="block_types",
                        to="cms.site",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=64)),
                ("actor_name", models.CharField(max_length=200)),
                ("via", models.CharField(max_length=20)),
                ("action", models.CharField(max_length=40)),
                ("collection", models.CharField(blank=True, max_length=63)),
                ("target", models.CharField(blank=True, max_length=64)),
                ("summary", models.CharField(blank=True, max_length=300)),
                (
                    "site",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cms.site",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit entries",
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.CharField(default=caching.ids.new_id, max_length=20, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("hashed", models.CharField(max_length=68, unique=True)),
                (
                    "prefix",
                    models.CharField(help_text="The token's first characters, to recognise it by.", max_length=10),
                ),
                ("former_hashed", models.CharField(blank=True, db_index=True, max_length=68)),
                ("former_expires_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "role",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="api_keys", to="cms.role"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="api_keys", to="cms.site"
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.CharField(default=caching.ids.new_id, max_length=20, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("secret", models.CharField(default=cms.models.webhooks.new_secret, max_length=100)),
                ("former_secret", models.CharField(blank=True, max_length=100)),
                ("former_expires_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("url", models.CharField(max_length=2000)),
                ("events", models.JSONField(default=list)),
                ("collections", models.JSONField(default=list)),
                ("ever_covered", models.JSONField(default=list)),
                ("merge_seconds", models.IntegerField(default=0)),
                ("enabled", models.BooleanField(default=True)),
                ("disabled_because", models.CharField(blank=True, max_length=300)),
                ("after_version", models.BigIntegerField(default=0)),
                ("saved_with_full_rights", models.BooleanField(default=False)),
                ("resting_until", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "site",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cms.site"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="delivery",
            name="webhook",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="cms.webhook"
            ),
        ),
        migrations.CreateModel(
            name="LiveItem",
            fields=[
                ("data", models.JSONField(default=dict)),
                ("created_by", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.OneToOneField(
                        db_column="id",
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="live",
                        serialize=False,
                        to="cms.item",
                    ),
                ),
                ("published_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "collection",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cms.collection",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["collection", "created_at", "id"], name="item_by_creation"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("deleted_at__isnull", True)),
                fields=["collection", "updated_at", "id"],
                name="item_by_update",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("deleted_at__isnull", True)),
                fields=["collection", "state", "updated_at", "id"],
                name="item_by_state",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("deleted_at__isnull", True)),
                fields=["collection", "created_by", "updated_at", "id"],
                name="item_by_creator",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("publish_at__isnull", False)), fields=["publish_at"], name="item_to_publish"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("unpublish_at__isnull", False)), fields=["unpublish_at"], name="item_to_unpublish"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("deleted_at__isnull", False)),
                fields=["collection", "deleted_at"],
                name="item_in_bin",
            ),
        ),
        migrations.AddConstraint(
            model_name="formerslug",
            constraint=models.UniqueConstraint(fields=("collection", "slug", "locale"), name="one_redirect_per_slug"),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("result__isnull", False)), fields=("hook", "message_id"), name="applied_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="releaseentry",
            constraint=models.UniqueConstraint(fields=("release", "item"), name="once_per_release"),
        ),
        migrations.AddConstraint(
            model_name="role",
            constraint=models.UniqueConstraint(fields=("site", "name"), name="one_role_per_name"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("site", "user"), name="one_role_per_member"),
        ),
        migrations.AddConstraint(
            model_name="invitation",
            constraint=models.UniqueConstraint(fields=("site", "email"), name="one_invitation_per_address"),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(fields=("site", "name"), name="one_collection_per_name"),
        ),
        migrations.AddConstraint(
            model_name="blocktype",
            constraint=models.UniqueConstraint(fields=("site", "name"), name="one_block_type_per_name"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["site", "-id"], name="audit_by_site"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "state", "due_at", "id"], name="delivery_queue"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "version"], name="delivery_by_version"),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(fields=("webhook", "event_id"), name="one_delivery_per_event"),
        ),
        migrations.AddIndex(
            model_name="liveitem",
            index=models.Index(fields=["collection", "created_at", "item"], name="live_by_creation"),
        ),
        migrations.AddIndex(
            model_name="liveitem",
            index=models.Index(fields=["collection", "updated_at", "item"], name="live_by_update"),
        ),
        migrations.AddIndex(
            model_name="liveitem",
            index=models.Index(fields=["collection", "published_at", "item"], name="live_by_publication"),
        ),
    ]
