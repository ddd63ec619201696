"""SQLite takes one writer at a time, so a long import makes every other write wait and then give up."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
from django.db import connection

from caching import sql
from tests.admin.entries.forms import Form, stored
from tests.support.admin import member

pytestmark = pytest.mark.skipif(sql.POSTGRES, reason="PostgreSQL has no lock on the whole database.")
BUSY = "A long write, such as an import, is under way."


@contextmanager
def long_write():
    [(patience,)] = sql.run("PRAGMA busy_timeout")
    sql.run("PRAGMA busy_timeout = 1")
    try:
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
            other.execute("BEGIN IMMEDIATE")
            yield
    finally:
        sql.run(f"PRAGMA busy_timeout = {patience}")


def test_a_form_says_so_and_keeps_the_typing(api):
    admin = member()
    with long_write():
        page = admin.post("/admin/sites/demo/releases/new/", {"name": "Spring"}).text
    assert BUSY in page and 'value="Spring"' in page


def test_the_editor_is_told_to_try_again(blog):
    article = blog.draft("articles", title="Rye")
    form = Form(member(), "articles", article)
    with long_write():
        body = {"intent": "autosave", "id": article, "revision": 1, "changes": {"title": "Oat"}}
        refused = form.client.post(form.config["urls"]["save"], body, "application/json")
    assert refused.status_code == 503 and BUSY in refused.text
    form.send(title="Oat")
    assert stored(blog, "articles", article)["title"] == "Oat"
