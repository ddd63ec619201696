def answers(api, *slugs):
    """For each slug: where it redirects to, or else the status."""
    responses = (api.visitor.deliver("items", f"articles/{slug}") for slug in slugs)
    return [each.headers.get("Location", "").rpartition("/")[2] or each.status_code for each in responses]


def test_former_slugs_lead_straight_to_the_current_one_until_they_are_taken(blog):
    item = blog.publish("articles", title="News", slug="a")
    for slug, expected in (("b", ["b", 200, 404]), ("c", ["c", "c", 200]), ("a", [200, "a", "a"])):
        blog.publish("articles", item, slug=slug)
        assert answers(blog, "a", "b", "c") == expected
    assert "max-age=0" in blog.visitor.deliver("items", "articles/b").headers["Cache-Control"]
    blog.publish("articles", title="Other", slug="b")
    blog.post(f"items/articles/{item}/unpublish")
    assert answers(blog, "a", "b", "c") == [404, 200, 404]
