"""The entry form without a browser, and content that uses every kind of field."""

from copy import deepcopy

from tests.admin.entries.steps import ROOT
from tests.support import media
from tests.support.api import data


class Form:
    """Opens a form. Change `values` as its widgets would, then `send`."""

    def __init__(self, client, collection, item_id="new"):
        self.client = client
        self.config = client.get(f"{ROOT}/{collection}/{item_id}/").context["config"]
        self.entry, self.values = self.config["entry"], self.config["values"]
        self.base = deepcopy(self.values)

    def send(self, intent="save", choices=None, everything=False, times=None, **values):
        self.values |= values
        changes = {name: value for name, value in self.values.items() if everything or value != self.base.get(name)}
        body = {key: self.entry[key] for key in ("id", "revision") if key in self.entry} | (times or {})
        body |= {"intent": intent, "zone": self.config["zone"], "changes": changes, "base": self.base}
        response = self.client.post(self.config["urls"]["save"], body | {"choices": choices or {}}, "application/json")
        answer = response.json()
        if "conflict" in answer:
            answer["clashes"] = {clash.label: clash.key for clash, _ in response.context["clashes"]}
        if "entry" in answer:
            self.entry, self.values = answer["entry"], answer.get("merged", {}).get("values", self.values)
            self.base = deepcopy(self.values)
        return answer


def stored(api, collection, item_id):
    entry = data(api.get(f"pages/{item_id}" if collection == "_pages" else f"items/{collection}/{item_id}"))
    return entry.get("data") or {name: entry[name] for name in ("title", "slug", "layoutConfig")}


def block_type(api, name, label="", **fields):
    listed = [{"name": key, **({"type": f} if isinstance(f, str) else f)} for key, f in fields.items()]
    data(api.post("block-types", {"name": name, "label": label, "fields": listed}))


def every_kind(api, text="Rye"):
    """Gives the ids of an item of `things` and of a page, both with values that a careless form would alter."""
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    api.collection("people", name="string", options={"label": f"People {text}"})
    person = api.publish("people", name=text)
    photo = media.upload(api, "photo.png", media.png())["id"]
    relation = {"type": "relation", "collection": "people"}
    tone = {"type": "string", "default": "warm", "label": f"Tone {text}"}
    block_type(api, "quote", f"Quote {text}", words={"type": "text", "localized": True}, tone=tone, by=relation)
    api.collection(
        "things",
        title={"type": "string", "localized": True},
        slug="slug",
        notes={"type": "text", "help": text},
        body="richtext",
        legacy="richtext",
        count="integer",
        price="decimal",
        featured="boolean",
        day="date",
        moment="datetime",
        kind={"type": "choice", "choices": [text, "Other"], "label": f"Kind {text}"},
        seasons={"type": "choice", "choices": ["Spring", "Winter", text], "many": True},
        tags={"type": "string", "many": True},
        owner=relation,
        helpers=relation | {"many": True},
        cover="media",
        gallery={"type": "media", "many": True},
        parts="blocks",
        extra="json",
    )
    quote = {"id": "q", "component": "quote", "data": {"words": {"en": text}, "tone": None, "by": person}}
    body = f'<h2>A</h2><p>See <a href="item:people/{person}">them</a> <img src="asset:{photo}" alt="x"></p>'
    thing = api.publish(
        "things",
        title={"en": f" {text} ", "de": "Roggen"},
        slug="thing",
        notes=f"one\r\n{text}\n",
        body=body,
        legacy="<dl><dt>Term</dt><dd>Meaning</dd></dl>",
        count=2**62 + 1,
        price="19.90",
        day="2027-01-31",
        moment="2026-10-25T00:30:00.123456Z",
        kind=text,
        seasons=["Winter", "Spring"],
        tags=[text, ""],
        owner=person,
        helpers=[person],
        cover=photo,
        gallery=[photo],
        parts=[quote],
        extra={"big": 2**62 + 1, "float": 1.0, "nothing": None, "text": text},
    )
    custom = {
        "id": "c",
        "component": "CustomMap",
        "data": {"caption": text, "zoom": 1.0, "seed": 2**62 + 1, "pins": [{"at": [1, 2]}], "none": None},
        "styleConfig": {"theme": "dark", "wide": True},
        "source": {"collection": "things", "orderBy": ["-count", "slug"], "filter": {"_or": [{"count": {"_gt": 1}}]}},
    }
    return thing, api.publish_page("home", quote, custom, title=text)
