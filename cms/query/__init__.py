"""The query language, shared by delivery, the management API, the admin, page sources and row rules."""
