"""Caches in front of the origin: Cloudflare, Workers KV and Varnish."""
