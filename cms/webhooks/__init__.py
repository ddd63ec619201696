"""Webhooks in both directions. docs/webhooks.md describes them."""
