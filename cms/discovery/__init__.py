"""Describes a site's API to its caller, as OpenAPI and as TypeScript.

Import it only where it is used: `document` loads drf-spectacular, which a process that only delivers has no use for.
A new route needs a line in `management` or `delivering`, and a test fails until it has one.
"""
