"""Each database's own full-text index, which Django has no portable way to declare."""

from typing import Any

from django.db import migrations

STATEMENTS = {
    "postgresql": [
        "CREATE INDEX search_by_word ON cms_searchtext USING gin (words)",
        # Rows of a few kilobytes stay inline and uncompressed, which every read of them gains from.
        *(f"ALTER TABLE {table} SET (toast_tuple_target = 8160)" for table in ("cms_item", "cms_liveitem")),
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE cms_searchindex USING fts5(words, content=cms_searchtext, content_rowid=id, tokenize=ascii, detail=none)",
        "CREATE TRIGGER search_added AFTER INSERT ON cms_searchtext BEGIN"
        " INSERT INTO cms_searchindex (rowid, words) VALUES (new.id, new.words); END",
        "CREATE TRIGGER search_removed AFTER DELETE ON cms_searchtext BEGIN"
        " INSERT INTO cms_searchindex (cms_searchindex, rowid, words) VALUES ('delete', old.id, old.words); END",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("cms", "0001_initial")]
    operations = [migrations.RunPython(create)]
