"""Tables derived from items, which let collections have indexes without a migration. See cms/content/index.py."""

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from caching.ids import ByteOrderedField

# Which versions of the item a row holds for.
DRAFT, LIVE, SCHEDULED = 1, 2, 4


class IndexKey(models.Model):
    """One value of an indexed field, or one reference. `tie` is the item's id, or empty where the key is unique."""

    pk = models.CompositePrimaryKey("key", "tie")
    key = ByteOrderedField(max_length=700)
    tie = ByteOrderedField(max_length=20)
    item_id = ByteOrderedField(max_length=20)
    stages = models.SmallIntegerField()

    class Meta:
        indexes = [models.Index(fields=["item_id"], name="key_by_item")]

    def __str__(self) -> str:
        return self.key


class WordsField(models.TextField):
    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "tsvector" if connection.vendor == "postgresql" else "text"


class SearchText(models.Model):
    """An item's words, under a GIN index on PostgreSQL and an FTS5 table on SQLite."""

    item_id = ByteOrderedField(max_length=20, db_index=True)
    stages = models.SmallIntegerField()
    digest = models.BigIntegerField()
    words = WordsField()

    def __str__(self) -> str:
        return self.item_id
