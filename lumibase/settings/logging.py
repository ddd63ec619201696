import sys

from caching import request_ids
from lumibase import environment, request_log

_LEVELS = {name: name.upper() for name in ("debug", "info", "warning", "error")}
_FORMATS = {
    "text": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"},
    "json": {
        "()": "pythonjsonlogger.orjson.OrjsonFormatter",
        "format": "%(levelname)s %(name)s %(message)s %(request_id)s",
        "rename_fields": {"levelname": "level", "name": "logger"},
        "timestamp": "time",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": environment.choice("LUMIBASE_LOG_FORMAT", _FORMATS, "text" if sys.stderr.isatty() else "json")
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "line",
            "filters": [request_ids.add_to_record, request_log.without_urls],
        }
    },
    "root": {"handlers": ["stderr"], "level": environment.choice("LUMIBASE_LOG_LEVEL", _LEVELS, "info")},
    "loggers": {
        "django": {"handlers": [], "propagate": True},
        "django.request": {"level": "ERROR"},
        # At lower levels these write out URLs and credentials.
        **{
            name: {"level": "WARNING"}
            for name in ("celery", "kombu", "pyvips", "urllib3", "botocore", "boto3", "s3transfer")
        },
    },
}
