"""What KV should hold for one page: its content and a pointer to it, or a pointer that says "gone"."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from caching import sql
from caching import tags as vocabulary
from caching.edge import kv
from caching.front.entries import etag_of
from caching.models import MirroredPage
from caching.origin import Absent, origin
from caching.problems import Problem
from caching.tags import PAGES

logger = logging.getLogger(__name__)
_MAX_BYTES = 5 << 20


@dataclass
class Copy:
    page: MirroredPage
    tags: Collection[str] = ()
    # Without a body, the Worker asks the origin.
    body: bytes = b""

    @classmethod
    def of(cls, page: MirroredPage) -> "Copy":
        """Renders with a visitor's rights, so nothing private can reach KV."""
        site = page.site_id
        if not page.listed:
            return cls(page)
        try:
            rendered = origin().page_route(site, page.slug, page.locale).render(None)
        except Absent as absence:
            return cls(page, absence.tags)
        except sql.UNREACHABLE:
            raise
        except Exception as error:
            # One page that cannot be rendered must not hold up the others.
            logger.warning(
                "A page of %s is left to the origin: %r", site, error, exc_info=not isinstance(error, Problem)
            )
            return cls(page, [vocabulary.anything(site)])
        if rendered.status != 200 or not rendered.tags or len(rendered.body) > _MAX_BYTES:
            return cls(page, rendered.tags or [vocabulary.anything(site)])
        return cls(page, rendered.tags, rendered.body)

    @property
    def own_tag(self) -> str:
        """Carried by the Worker's copies of every version of the page."""
        return vocabulary.value(self.page.site_id, PAGES, self.page.slug)

    @cached_property
    def header_tags(self) -> str:
        return ",".join(sorted({*vocabulary.for_header(self.page.site_id, self.tags).split(","), self.own_tag}))

    @cached_property
    def digest(self) -> str:
        return kv.digest(self.header_tags.encode(), self.body) if self.body else "gone"

    @cached_property
    def pointer_key(self) -> str:
        return kv.pointer_key(self.page.site_id, self.page.slug, self.page.locale)

    def content_key(self, position: tuple[int, str]) -> str:
        return kv.content_key(self.pointer_key, position, self.digest)

    def pointer(self, epoch: str, position: tuple[int, str]) -> str:
        if not self.body:
            return kv.encoded({"gone": True})
        key = self.content_key(position)
        return kv.encoded({"epoch": epoch, "key": key, "etag": etag_of(self.body), "tags": self.header_tags})
