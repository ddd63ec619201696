"""People who use the admin, for tests in this process."""

from django.test import Client

from cms.models import Membership, Role, User


def member(role="admin", site="demo", username=None, **attributes):
    """A client that is signed in as a new member of the site. Its `user` is that person."""
    user = User.objects.create_user(username or f"{role}-{User.objects.count()}", **attributes)
    Membership.objects.create(site_id=site, user=user, role=Role.objects.get(site=site, name=role))
    client = Client()
    client.force_login(user)
    client.user = user
    return client
