"""Screens for sites, collections and block types."""
