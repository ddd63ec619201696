from pathlib import Path
from typing import Any

import environ

from lumibase import environment

DATA_DIR = Path(environment.text("LUMIBASE_DATA_DIR", "data")).resolve()


def _database() -> dict[str, Any]:
    if url := environment.url("DATABASE_URL", ("postgresql", "postgres")):
        database = environ.Env.db_url_config(url)
        database["OPTIONS"] = {
            "connect_timeout": 3,
            "tcp_user_timeout": 10_000,
            # Only the statements of caching.sql are prepared; the ORM binds on the client.
            "prepare_threshold": 1,
            **database.get("OPTIONS", {}),
        }
        return database
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(DATA_DIR / "lumibase.sqlite3"),
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"},
    }


DATABASES = {"default": {**_database(), "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
