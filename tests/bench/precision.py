"""With 1,000 warm URLs, counts the responses that each kind of edit evicts against those whose bytes it changes."""

from tests.bench import articles, load
from tests.support.api import data, layer

PATHS = [
    *(f"items/demo/articles/article-{n}?fields=*,author.*" for n in range(1, 900)),
    *(f"items/demo/articles?sort=-published_at&limit=10&offset={10 * n}" for n in range(90)),
    *(f"items/demo/articles?sort=-views&limit=10&offset={10 * n}" for n in range(10)),
    "page/demo/home",
]


def report(api):
    article = data(api.deliver("items", "articles/article-500"))
    edits = {
        "Save a draft": lambda: api.patch(f"items/articles/{article['id']}", {"data": {"body": "A draft"}}),
        "Create a key": lambda: api.as_role("reader"),
        "Publish a new body": lambda: api.publish("articles", article["id"], body="A new body"),
        "Publish a new slug": lambda: api.publish("articles", article["id"], slug="moved"),
        "Rename an author": lambda: api.publish("authors", article["author"], name="Renamed"),
        "Change a field that lists sort on": lambda: api.publish("articles", article["id"], views=99_999),
        "Publish a new article": lambda: api.publish("articles", title="New", published_at="2030-01-01T00:00:00Z"),
    }
    bodies = [api.visitor.get(f"deliver/{path}").content for path in PATHS]
    print(f"{'Edit':36}{'Evicted':>8}{'Changed':>9}")
    for name, edit in edits.items():
        edit()
        responses = [api.visitor.get(f"deliver/{path}") for path in PATHS]
        changed = sum(response.content != body for response, body in zip(responses, bodies, strict=True))
        print(f"{name:36}{sum(layer(response) != 'process' for response in responses):8}{changed:9}")
        bodies = [response.content for response in responses]


def main():
    with load.production() as (installation, _, _):
        token = installation.create_site()
        articles.load(installation, "demo", 1, 1000)
        report(installation.serve().api(token))


if __name__ == "__main__":
    main()
