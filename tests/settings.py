"""In-process tests run on the embedded default, or with LUMIBASE_TEST_SERVICES=1 on PostgreSQL and Redis."""

import os
import sys

import pytest

from tests.support import services

for name in list(os.environ):
    if services.is_setting(name):
        del os.environ[name]
os.environ |= {"LUMIBASE_DATA_DIR": str(services.scratch_directory()), "LUMIBASE_SECRET_KEY": "only-for-tests"}
if os.environ.get("LUMIBASE_TEST_SERVICES"):
    try:
        os.environ["DATABASE_URL"] = services.shared_postgres().new_database()
        os.environ["REDIS_URL"] = services.Redis().start().url
    except pytest.skip.Exception as missing:
        print(f"Skipped the run on PostgreSQL and Redis. {missing}", file=sys.__stderr__)
        sys.exit(0)

from lumibase.settings import *  # noqa: E402, F403
from lumibase.settings import DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
ALLOWED_HOSTS = ["testserver", "localhost", "127.0.0.1"]
