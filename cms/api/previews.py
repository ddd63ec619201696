from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from caching import shapes
from caching.problems import Invalid
from cms.access import preview
from cms.access.preview_links import make_link
from cms.api.base import ManagementView, reply
from cms.schema.fields import PAGES
from cms.validation import Strict, named, validated


class PreviewWanted(Strict):
    collection = named(shapes.COLLECTION_NAME, "the name of a collection", required=False)
    id = serializers.CharField(max_length=64, required=False)
    page = serializers.CharField(max_length=64, required=False, help_text="A page's id.")
    release = serializers.CharField(max_length=64, required=False, help_text="A release's id.")
    locale = serializers.CharField(max_length=35, required=False)
    expiresIn = serializers.IntegerField(
        min_value=1, max_value=preview.MAX_SECONDS, default=preview.DEFAULT_SECONDS, help_text="Seconds."
    )


class PreviewLinks(ManagementView):
    def post(self, request: Request) -> Response:
        asked = validated(PreviewWanted, self.body)
        if ("collection" in asked) != ("id" in asked):
            raise Invalid("An item is named by both collection and id.", "collection" if "id" in asked else "id")
        if "page" in asked and "id" in asked:
            raise Invalid("Name an item or a page, not both.", "page")
        item_id = asked.get("id") or asked.get("page")
        link = make_link(
            self.actor,
            (asked.get("collection", PAGES), item_id) if item_id else None,
            release_id=asked.get("release", ""),
            locale=asked.get("locale", ""),
            seconds=asked["expiresIn"],
        )
        return reply({"token": link.token, "url": link.url, "expiresAt": link.expires_at}, 201)
