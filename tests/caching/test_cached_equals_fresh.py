import sys
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, seed
from hypothesis import settings as hypothesis_settings
from hypothesis.stateful import run_state_machine_as_test

from caching import changes, tags
from cms.actions import drafting, removing
from tests.caching.verbs import TOUR, Verbs


@pytest.fixture(autouse=True)
def tight_header(database, settings, monkeypatch):
    """Small enough that some responses go out with coarser tags."""
    monkeypatch.setattr(tags, "HEADER_MAX_TAGS", 9)
    settings.DELIVER_RATE_LIMIT = settings.API_RATE_LIMIT = 0


def steps(tour):
    return [step.split() for step in tour.split(",") if step]


def walk(tour, site=None):
    site = site or Verbs()
    site.every_cache_agrees_with_a_fresh_render()
    for name, a, b in steps(tour):
        getattr(site, name)(int(a), int(b))
        site.every_cache_agrees_with_a_fresh_render()
    return site


def test_every_cached_response_equals_a_fresh_render_after_every_write():
    verbs = {name for name in vars(Verbs) if name[0].islower() and name != "setup_state"}
    assert {name for name, *_ in steps(TOUR)} == verbs
    walk(TOUR)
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
        walk(TOUR)


@pytest.mark.parametrize(
    ("before", "step"),
    [
        ("", "admin_publish 0 3"),
        ("admin_autosave 0 3", "publish 0 0"),
        ("", "apply_schema 0 3"),
        ("add_or_drop_other_site 0 0, add_or_drop_other_site 0 0", "load_other_site 0 0"),
        ("load_other_site 0 0", "edit_loaded_site 0 3"),
        ("adopt_media 0 0", "adopt_media 0 1"),
    ],
)
def test_the_walk_fails_if_a_write_fires_no_tags(monkeypatch, before, step):
    site, real = walk(before), changes.record
    monkeypatch.setattr(changes, "record", lambda site, tags=(), lift=(), **rest: real(site, ["other:demo:x"], **rest))
    with pytest.raises(AssertionError, match="is stale"):
        walk(step, site)


@pytest.mark.parametrize("step", ["admin_autosave 0 3", "admin_save 0 3"])
def test_the_walk_fails_if_the_form_publishes_a_draft(monkeypatch, step):
    real = drafting.save
    monkeypatch.setattr(
        drafting, "save", lambda actor, name, edit, seen: real(actor, name, replace(edit, publish=True), seen)
    )
    with pytest.raises(AssertionError, match="evicted something"):
        walk(step)


def test_the_walk_fails_if_emptying_the_bin_takes_live_entries_too(monkeypatch):
    real = removing.erase_rows
    monkeypatch.setattr(removing, "erase_rows", lambda condition, ids: real(f"({condition} OR TRUE)", ids))
    site = walk("delete 0 0")
    with pytest.raises(AssertionError, match="is stale"):
        walk("empty_bin 0 0", site)
