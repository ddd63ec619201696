"""Every way to change a site. A new one belongs here, and in TOUR."""

import json
from contextlib import suppress

from django.core.management import CommandError
from django.db import transaction
from hypothesis.stateful import rule

from caching.problems import Problem
from cms.access.actors import Actor
from cms.actions.sites import create_site
from cms.models import Collection, FormerSlug, Item, LiveItem, Role, Site
from media.models import Asset
from media.storage import store
from tests.admin.entries.forms import Form
from tests.admin.entries.steps import ROOT
from tests.caching import machine
from tests.caching.machine import SLUGS, TITLES, choices, narrow_role
from tests.support.api import data
from tests.support.media import png, upload

verb = rule(a=choices, b=choices)


class Verbs(machine.Site):
    def _publish(self, collection, n, **values):
        self.call("PATCH", f"items/{collection}/{self.pick(collection, n)}", {"data": values, "status": "published"})

    @verb
    def create(self, a, b):
        values = {"title": TITLES[b % 4], "slug": SLUGS[a % 4], "views": b % 4, "author": self.pick("authors", b)}
        self.call("POST", "items/articles", {"data": values, "status": "published"})

    @verb
    def retitle(self, a, b):
        self._publish("articles", a, title={("en", "fr")[b // 4 % 2]: TITLES[b % 4]})

    @verb
    def recount(self, a, b):
        self._publish("articles", a, views=b % 4)

    @verb
    def rename(self, a, b):
        self._publish("articles", a, slug=SLUGS[b % 4])

    @verb
    def reassign(self, a, b):
        self._publish("articles", a, author=self.pick("authors", b))

    @verb
    def embed(self, a, b):
        author = self.pick("authors", b)
        self._publish(
            "articles",
            a,
            body=f'<a href="item:authors/{author}">by</a>',
            parts=[{"component": "quote", "data": {"by": author}}],
        )

    @verb
    def edit_author(self, a, b):
        self._publish("authors", a, **({"name": TITLES[b % 4]} if b < 8 else {"slug": f"author-{b}"}))

    @verb
    def save_draft(self, a, b):
        with self.evicting_nothing():
            self.call("PATCH", self.path(0, a), {"data": {"title": "Only a draft", "views": b}})

    @verb
    def publish(self, a, b):
        self.call("POST", f"{self.path(a, b)}/publish")

    @verb
    def unpublish(self, a, b):
        self.call("POST", f"{self.path(a, b)}/unpublish")

    @verb
    def delete(self, a, b):
        self.call("DELETE", f"{self.path(a, b)}?confirm=true")

    @verb
    def restore(self, a, b):
        self.call("POST", f"{self.path(a, b)}/restore")
        self.publish(a, b)

    @verb
    def revert(self, a, b):
        self.call("POST", f"{self.path(a, b)}/revert/1")
        self.publish(a, b)

    @verb
    def bulk(self, a, b):
        entries = [
            {"id": self.pick("articles", a + n), "data": {"views": (b + n) % 4}, "status": "published"} for n in (0, 1)
        ]
        self.call(
            "POST", "items/articles/bulk?confirm=true", {"op": "delete" if b == 11 else "update", "items": entries}
        )

    @verb
    def write_page(self, a, b):
        source = {"collection": ("articles", "authors", "extras")[b % 3], "fields": "*.*"}
        sections = [
            {"component": "quote", "data": {"by": self.pick("authors", b)}},
            {"component": "List", "source": source},
        ]
        body = {
            "slug": SLUGS[a % 2],
            "title": TITLES[b % 4],
            "layoutConfig": {"sections": sections},
            "status": "published",
        }
        self.call(*(("POST", "pages") if a > 5 else ("PATCH", self.path(2, b))), body)

    @verb
    def schedule(self, a, b):
        moment = self.soon()
        body = (
            {"publishAt": moment.isoformat(), "data": {"views": b % 4}}
            if b % 2
            else {"unpublishAt": moment.isoformat()}
        )
        self.call("PATCH", self.path(0, a), body)
        self.wait_for(moment)

    @verb
    def set_visibility(self, a, b):
        self.call("PATCH", f"collections/{('authors', 'articles')[a % 2]}", {"public": b % 3 > 0})

    @verb
    def add_or_drop_collection(self, a, b):
        if (
            self.call("POST", "collections", {"name": "extras", "public": True, "urlPattern": "/x/{id}"}).status_code
            == 201
        ):
            self.call("POST", "items/extras", {"status": "published"})
        else:
            self.call("DELETE", "collections/extras?confirm=true")

    @verb
    def change_fields(self, a, b):
        slug = {"name": "slug", "type": "slug"}
        extra = [{"name": "extra", "type": "string"}] if b % 2 else []
        self.call(
            "PATCH", "collections/authors?confirm=true", {"fields": [{"name": "name", "type": "string"}, slug, *extra]}
        )

    @verb
    def change_block_type(self, a, b):
        fields = [{"name": "by", "type": "relation", "collection": "authors"}, {"name": f"note{b % 2}", "type": "text"}]
        self.call("PATCH", "block-types/quote?confirm=true", {"fields": fields})

    @verb
    def change_site(self, a, b):
        locales = [{"code": code} for code in (("en", "fr"), ("en",), ("fr", "en"))[b % 3]]
        self.call("PATCH", "site?confirm=true", {"frontendUrl": f"https://site{a % 2}.example", "locales": locales})

    @verb
    def change_role(self, a, b):
        self.call("PATCH", "roles/narrow", {"permissions": narrow_role(a % 3, ["slug", "title"] if b % 2 else None)})

    @verb
    def add_or_drop_other_site(self, a, b):
        if not Site.objects.filter(pk="other").delete()[0]:
            Collection.objects.create(site=create_site(Actor.system("other")), name="extras", public=True)

    @verb
    def release(self, a, b):
        self.save_draft(a, b % 4)
        self.call("PATCH", self.path(1, b), {"data": {"name": f"Released {a}"}})
        items = [{"collection": name, "id": self.pick(name, n)} for name, n in [("articles", a), ("authors", b)]]
        moment = self.soon()
        created = self.call(
            "POST", "releases", {"name": "R", "items": items, "publishAt": moment.isoformat() if b % 2 else None}
        )
        if created.status_code == 201:
            self.last_release = f"releases/{data(created)['id']}"
            self.wait_for(moment) if b % 2 else self.call("POST", f"{self.last_release}/publish")

    @verb
    def roll_back_release(self, a, b):
        self.call("POST", f"{self.last_release}/{'rollback' if b % 3 else 'unpublish'}")

    @verb
    def inbound_hook(self, a, b):
        order = {"data": {"title": TITLES[b % 4], "views": b % 4}} if b % 3 else {"action": "unpublish"}
        assert self.hook.send(collection="articles", slug=SLUGS[a % 4], **order).status_code < 500

    def _import(self, site, a, b):
        path = self.folder / "articles.csv"
        path.write_text(f"slug,views\n{SLUGS[a % 4]},{b % 4}\n{SLUGS[(a + 1) % 4]},{a % 4}\n")
        with suppress(CommandError):
            self.command("import", site, "articles", path, "--publish", "--key", "slug")

    @verb
    def import_file(self, a, b):
        self._import("demo", a, b)

    @verb
    def apply_schema(self, a, b):
        self.command("schema", "export", "demo", path := self.folder / "schema.json")
        schema = json.loads(path.read_text())
        collections = {each["name"]: each for each in schema["collections"]}
        authors, articles = collections["authors"], collections["articles"]
        [body] = [field for field in articles["fields"] if field["type"] == "richtext"]
        part, change = [
            (authors, {"public": a % 2 == 0}),
            (articles, {"urlPattern": f"/{a}/{{slug}}"}),
            (schema, {"pageUrlPattern": f"/{a}/{{slug}}", "collections": [authors, articles]}),
            (body, {"name": "text" if body["name"] == "body" else "body", "renamedFrom": body["name"]}),
        ][b % 4]
        part.update(change)
        path.write_text(json.dumps(schema))
        with suppress(CommandError):
            self.command("schema", "apply", "demo", path, "--confirm")

    @verb
    def load_other_site(self, a, b):
        self.command("dump", "demo", path := self.folder / "demo.zip")
        Site.objects.filter(pk="other").delete()
        self.command("load", "other", path)

    @verb
    def edit_loaded_site(self, a, b):
        self._import("other", a, b)

    def _submit_form(self, intent, a, b):
        found = self.pick("articles", a, deleted_at=None)
        form = Form(self.editor, "articles", found if a < 9 and Item.objects.filter(pk=found).exists() else "new")
        form.send(intent, views=str(b % 4), **({"slug": SLUGS[b % 4]} if b > 7 else {}))

    @verb
    def admin_autosave(self, a, b):
        with self.evicting_nothing():
            self._submit_form("autosave", a, b)

    @verb
    def admin_save(self, a, b):
        with self.evicting_nothing():
            self._submit_form("save", a, b)

    @verb
    def admin_publish(self, a, b):
        self._submit_form("publish", a, b)

    @verb
    def empty_bin(self, a, b):
        collection = ("articles", "authors", "_pages")[a % 3]
        binned = Item.objects.filter(collection__site="demo", collection__name=collection).exclude(deleted_at=None)
        query = "&".join(f"id={item.pk}" for item in binned)
        with self.evicting_nothing():
            assert self.editor.post(f"{ROOT}/{collection}/bin/erase/?{query}").status_code < 500
        assert not binned.all()

    @verb
    def admin_list_action(self, a, b):
        action = ("publish", "unpublish", "delete")[b % 3]
        path = f"{ROOT}/articles/{action}/?id={self.pick('articles', a)}"
        assert self.editor.post(path).status_code < 500

    @verb
    def upload_cover(self, a, b):
        self.asset = upload(self.api, "cover.png", png(width=10 + b))["id"]
        self._publish("articles", a, cover=self.asset)

    @verb
    def adopt_media(self, a, b):
        """A file that was adopted unread gets its version and its size in pixels from a later run."""
        (original := self.folder / "adopted.png").write_bytes(png())
        store().put("demo/adopted.png", original, "image/png")
        self.command("adoptmedia", "demo", *[["--no-fingerprint"], [], ["--private"]][b % 3])
        store().delete("demo/adopted.png")
        if b % 3 == 0:
            self.asset = Asset.objects.get(site="demo", key="adopted.png").pk
            self._publish("articles", a, cover=self.asset)

    @verb
    def edit_asset(self, a, b):
        details = [{"alt": f"Alt {a}"}, {"focus": {"x": a / 11, "y": 0}}, {"private": a % 2 == 0}][b % 3]
        self.call(
            *(("DELETE", "media/cover.png?confirm=true") if b == 11 else ("PATCH", f"assets/{self.asset}", details))
        )

    def _live(self, n):
        return LiveItem.objects.filter(pk=self.pick("articles", n))

    @verb
    def orm_save(self, a, b):
        for stale in self._live(a):
            self.recount(a, b + 1)
            stale.data["views"] = b % 4
            stale.save(update_fields=["data"])

    @verb
    def orm_update(self, a, b):
        with suppress(Problem):
            self._live(a).update(data={"slug": SLUGS[b % 4], "views": b % 4})

    @verb
    def orm_bulk_update(self, a, b):
        rows = list(LiveItem.objects.filter(collection__name="articles"))
        for n, row in enumerate(rows):
            row.data["views"] = (a + n * b) % 4
        LiveItem.objects.bulk_update(rows, ["data"])

    @verb
    def orm_bulk_create(self, a, b):
        collection = Collection.objects.get(site="demo", name="articles")
        with suppress(Problem), transaction.atomic():
            [item] = Item.objects.bulk_create(
                [Item(collection=collection, data={"views": b % 4, "slug": SLUGS[a % 4]})]
            )
            LiveItem.objects.bulk_create([LiveItem(item=item, collection=collection, data=item.data)])

    @verb
    def orm_cascade(self, a, b):
        Item.objects.filter(pk=self.pick(("articles", "authors")[a % 2], b)).delete()

    @verb
    def orm_rolled_back(self, a, b):
        with transaction.atomic():
            for row in self._live(a):
                with suppress(ZeroDivisionError), transaction.atomic():
                    self._live(a).delete()
                    raise ZeroDivisionError
                self._live(a).update(data=row.data | {"views": b % 4})

    @verb
    def orm_settings(self, a, b):
        Collection.objects.filter(name="authors").update(public=a % 3 > 0)
        Role.objects.filter(name="narrow").update(permissions=narrow_role(b % 3))

    @verb
    def orm_drop_redirects(self, a, b):
        FormerSlug.objects.all().delete()


# A walk through every verb, in which each tag rule is at some point the only thing that keeps a response fresh.
TOUR = """
    upload_cover 0 0, edit_asset 1 0, upload_cover 0 1, edit_asset 0 2, edit_asset 0 11, release 0 0,
    roll_back_release 0 1, release 1 1, roll_back_release 0 1, inbound_hook 0 0, inbound_hook 0 4, import_file 1 1,
    admin_list_action 1 1, admin_list_action 1 0, save_draft 0 0, retitle 1 2, retitle 0 5, recount 0 3,
    recount 1 0, edit_author 1 2, edit_author 2 3, embed 0 2, edit_author 2 9, unpublish 1 1, publish 1 1,
    reassign 1 0, rename 2 3, unpublish 0 2, publish 0 2, rename 2 2, orm_drop_redirects 0 0, create 3 2,
    delete 0 3, restore 0 3, revert 0 1, bulk 0 2, write_page 7 1, write_page 0 0, schedule 1 3, schedule 2 0,
    publish 0 2, set_visibility 0 0, set_visibility 0 1, add_or_drop_collection 0 0, add_or_drop_collection 0 0,
    change_fields 0 1, change_block_type 0 0, change_role 0 1, change_site 0 0, add_or_drop_other_site 0 0,
    add_or_drop_other_site 0 0, orm_save 0 0, orm_update 1 1, orm_bulk_update 1 1, orm_cascade 0 3,
    orm_bulk_create 3 3, orm_rolled_back 0 3, orm_settings 0 2, orm_cascade 1 0, change_site 1 1,
    add_or_drop_other_site 0 0, admin_autosave 0 1, admin_save 0 2, admin_publish 0 3, adopt_media 0 0,
    adopt_media 0 1, apply_schema 0 0, apply_schema 1 1, apply_schema 1 2, embed 0 0, apply_schema 0 3,
    load_other_site 0 0, edit_loaded_site 0 2, delete 0 0, empty_bin 0 0, load_other_site 0 0
"""
