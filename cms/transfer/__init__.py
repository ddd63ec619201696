"""Data in and out: import and export of a collection, schema files, and dumps of a whole site."""
