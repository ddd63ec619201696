"""The admin. It registers no models: each screen reads through a Reader and writes through an action.

To add a screen, write a module in this package and name it in `registry.MODULES`. The module may define:

- `urlpatterns`: served under /admin/sites/{site}/, and reversed as `self.url("name", ...)` in a view or
  `{% url "admin:name" site.site ... %}` in a template.
- `global_urlpatterns`: served under /admin/, for signed-in people; their views extend `base.Page`.
- `public_urlpatterns`: the same with no sign-in; their templates extend `admin/bare.html`.
- `links(actor, schema)`: yields a `navigation.Link` for each sidebar entry that the actor may use.

    class Keys(Screen):                     # or FormScreen, ConfirmScreen, JsonScreen
        needs = "keys"                      # an area to manage, or (collection, action)
        title = "API keys"
        template_name = "admin/keys.html"   # extends admin/table.html

    urlpatterns = [path("keys/", Keys.as_view(), name="keys")]

    def links(actor, schema):
        if Keys.admits(actor):
            yield Link("Settings", "API keys", "key", site_url(actor.site, "keys"))

Templates extend `admin/screen.html` (blocks `actions`, `content` and `extrahead`), or `admin/table.html`,
`admin/form.html` or `admin/confirm.html`. `{% load lumibase %}` gives `{% icon "key" %}` (a Material Symbol),
`{% copy_button text %}` and `{{ moment|when }}`. Plain Django widgets need no classes. Unfold's Tailwind is prebuilt,
so take components from `static/lumibase/shell.css`.
"""
