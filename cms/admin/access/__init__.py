"""Screens for signing in, roles, members, keys, users and the audit log."""
