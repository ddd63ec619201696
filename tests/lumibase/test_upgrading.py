from django.contrib.auth.hashers import make_password
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from cms.models import User
from lumibase import startup
from tests.support.api import data

RELEASED_AS_0_1_0 = [("caching", "0001_initial"), ("media", "0001_initial"), ("cms", "0002_search_index")]


def test_what_0_1_0_stored_is_whole_after_a_start(blog):
    article = blog.publish("articles", title="Live words", views=3, author=blog.publish("authors", name="Ada"))
    data(blog.patch(f"items/articles/{article}", {"data": {"title": "Draft words"}}))
    release = data(blog.post("releases", {"name": "Launch", "items": [{"collection": "articles", "id": article}]}))
    paths = [
        "items/articles?search=draft&sort=views&filter[author][name]=Ada",
        f"items/articles/{article}/revisions",
        f"releases/{release['id']}",
        "roles",
    ]
    before = [data(blog.get(path)) for path in paths]
    try:
        MigrationExecutor(connection).migrate(RELEASED_AS_0_1_0)
        models = MigrationExecutor(connection).loader.project_state(RELEASED_AS_0_1_0).apps
        user = models.get_model("cms.User").objects.create(username="ada", password=make_password("as it was"))
        role = models.get_model("cms.Role").objects.get(site="demo", name="editor")
        models.get_model("cms.Membership").objects.create(site_id="demo", user=user, role=role)
    finally:
        startup.prepare()

    assert all(before) and [data(blog.get(path)) for path in paths] == before
    assert [each["title"] for each in data(blog.visitor.deliver("items", "articles?search=live"))] == ["Live words"]
    ada = User.objects.get(username="ada")
    assert ada.check_password("as it was") and ada.memberships.get().role.name == "editor"
