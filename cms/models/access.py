from django.contrib.auth import models as auth
from django.db import models
from django.utils import timezone
from django.utils.crypto import get_random_string

from caching.ids import new_id
from caching.tracking import TrackedModel, TrackedQuerySet
from cms.models.sites import Site


class UserManager(auth.UserManager["User"]):
    def get_queryset(self) -> TrackedQuerySet["User"]:
        return TrackedQuerySet(self.model, using=self._db)


class User(auth.AbstractUser, TrackedModel):
    """Tracked, so that deactivating someone by any route takes effect on the next request."""

    time_zone = models.CharField(max_length=64, blank=True)
    # Set while the password goes back to a link that a site's manager was shown, and so may be known to them.
    password_exposed = models.BooleanField(default=False, editable=False)
    # That manager's principal, if their role allowed less than everything.
    password_exposed_to = models.CharField(max_length=64, default="", db_default="", editable=False)

    objects = UserManager()  # type: ignore[misc]

    class Meta(TrackedModel.Meta):
        pass

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    @property
    def principal(self) -> str:
        return f"user-{self.pk}"

    def reset_password(self) -> str:
        """Saves a random password, and gives it."""
        password = get_random_string(20)
        self.set_password(password)
        self.password_exposed, self.password_exposed_to = False, ""
        self.save()
        return password


class Role(TrackedModel):
    site = models.ForeignKey(Site, models.CASCADE, related_name="roles", db_index=False)
    name = models.CharField(max_length=63)
    permissions = models.JSONField(default=list)
    manage = models.JSONField(default=list)

    class Meta(TrackedModel.Meta):
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_role_per_name")]

    def __str__(self) -> str:
        return self.name


class Membership(TrackedModel):
    site = models.ForeignKey(Site, models.CASCADE, related_name="memberships", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.ForeignKey(Role, models.RESTRICT, related_name="memberships")

    class Meta(TrackedModel.Meta):
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_role_per_member")]

    def __str__(self) -> str:
        return str(self.user)


class Invitation(models.Model):
    """It grants nothing until it is accepted."""

    id = models.CharField(primary_key=True, max_length=20, default=new_id)
    site = models.ForeignKey(Site, models.CASCADE, related_name="invitations", db_index=False)
    role = models.ForeignKey(Role, models.CASCADE, related_name="invitations")
    email = models.EmailField(max_length=150)
    hashed = models.CharField(max_length=64, unique=True)
    invited_by = models.CharField(max_length=64)
    mailed = models.BooleanField()
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "email"], name="one_invitation_per_address")]

    def __str__(self) -> str:
        return self.email


class Attempts(models.Model):
    """Tries at signing in or at the reset form, in a window. In the database, so that it holds without Redis."""

    budget = models.CharField(primary_key=True, max_length=64)
    count = models.IntegerField()
    ends_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.budget


class ApiKey(TrackedModel):
    id = models.CharField(primary_key=True, max_length=20, default=new_id)
    site = models.ForeignKey(Site, models.CASCADE, related_name="api_keys")
    role = models.ForeignKey(Role, models.RESTRICT, related_name="api_keys")
    name = models.CharField(max_length=200)
    hashed = models.CharField(max_length=68, unique=True)
    prefix = models.CharField(max_length=10, help_text="The token's first characters, to recognise it by.")
    # After a rotation, the token before it and the end of its grace period.
    former_hashed = models.CharField(max_length=68, blank=True, db_index=True)
    former_expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta(TrackedModel.Meta):
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name

    @property
    def principal(self) -> str:
        return f"apikey-{self.pk}"


class AuditEntry(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=64)
    actor_name = models.CharField(max_length=200)
    via = models.CharField(max_length=20)
    action = models.CharField(max_length=40)
    collection = models.CharField(max_length=63, blank=True)
    target = models.CharField(max_length=64, blank=True)
    summary = models.CharField(max_length=300, blank=True)

    class Meta:
        verbose_name_plural = "audit entries"
        indexes = [models.Index(fields=["site", "-id"], name="audit_by_site")]

    def __str__(self) -> str:
        return f"{self.actor_name}: {self.action} {self.summary}"
