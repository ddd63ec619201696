"""A whole site in one ZIP file. docs/data.md describes the format."""
