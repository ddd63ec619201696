from django.db import models

from caching.ids import ByteOrderedField, new_id
from caching.tracking import TrackedModel


class Asset(TrackedModel):
    id = ByteOrderedField(primary_key=True, max_length=20, default=new_id)
    site = models.CharField(max_length=64)
    key = models.CharField(max_length=500)
    private = models.BooleanField(default=False)

    class Meta(TrackedModel.Meta):
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_asset_per_key")]

    def __str__(self) -> str:
        return self.key
