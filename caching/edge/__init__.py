"""Carries each change to the caches in front of the origin. docs/edge.md describes them."""
