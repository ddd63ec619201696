"""Screens for outgoing webhooks and publish hooks."""
