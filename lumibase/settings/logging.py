from lumibase import environment

_LEVELS = {name: name.upper() for name in ("debug", "info", "warning", "error")}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": environment.choice("LUMIBASE_LOG_LEVEL", _LEVELS, "info")},
    "loggers": {
        "django": {"handlers": [], "propagate": True},
        "django.request": {"level": "ERROR"},
        "celery": {"level": "WARNING"},
        "pyvips": {"level": "WARNING"},
    },
}
