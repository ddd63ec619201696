import sys

import pytest
from hypothesis import HealthCheck, seed
from hypothesis import settings as hypothesis_settings
from hypothesis.stateful import run_state_machine_as_test

from caching import tags
from tests.caching.verbs import TOUR, Verbs

STEPS = [step.split() for step in TOUR.split(",")]


@pytest.fixture(autouse=True)
def tight_header(database, settings, monkeypatch):
    """Small enough that some responses go out with coarser tags."""
    monkeypatch.setattr(tags, "HEADER_MAX_TAGS", 9)
    settings.DELIVER_RATE_LIMIT = settings.API_RATE_LIMIT = 0


def walk_the_tour():
    site = Verbs()
    site.every_cache_agrees_with_a_fresh_render()
    for name, a, b in STEPS:
        getattr(site, name)(int(a), int(b))
        site.every_cache_agrees_with_a_fresh_render()


def test_every_cached_response_equals_a_fresh_render_after_every_write():
    assert {name for name, *_ in STEPS} == {name for name in vars(Verbs) if name[0].islower() and name != "setup_state"}
    walk_the_tour()
    quick = hypothesis_settings(
        max_examples=8, stateful_step_count=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(seed(1)(Verbs), settings=quick)


# Each place that gives a response a tag, or fires one: the kind of tag, and the function that asks for it.
RULES = """
    item announce, members announce, field announce, value announce, value redirect_changed,
    collection collection_changed, collections collection_changed, collection block_type_changed,
    item asset_changed, item Shaper._load, site site_changed,
    site View.__post_init__, site render, collection can_read, field Scope.field, members Reader.find, members follow,
    item by_id, item related, item Shaper.items, value by_slug, anything with_catch_alls, anything for_header
"""


@pytest.mark.parametrize("rule", [rule.strip() for rule in RULES.split(",")])
def test_the_walk_fails_without_any_one_tag_rule(monkeypatch, rule):
    kind, function = rule.split()
    real = getattr(tags, kind)

    def broken(*names):
        asking = sys._getframe(1).f_code.co_qualname.partition(".<locals>")[0]
        return "other:demo:x" if f".{asking}".endswith(f".{function}") else real(*names)

    monkeypatch.setattr(tags, kind, broken)
    with pytest.raises(AssertionError, match="is stale"):
        walk_the_tour()
