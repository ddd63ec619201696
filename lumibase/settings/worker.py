"""Background work and what it may reach."""

import environ

from lumibase import environment

CELERY_BROKER_URL = environment.url("CELERY_BROKER_URL", ("redis", "rediss", "amqp", "amqps"))
CELERY_TASK_IGNORE_RESULT = True
# Without these, a silent broker blocks the sender for minutes. A lost message only delays, as the tasks poll.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

WEBHOOK_ALLOWED_NETWORKS = environment.networks("LUMIBASE_WEBHOOK_ALLOWED_NETWORKS")
WEBHOOK_PURGE_WAIT = environment.number("LUMIBASE_WEBHOOK_PURGE_WAIT", 60)
WEBHOOK_TIMEOUT = 15

EMAIL_URL = environment.url("EMAIL_URL", ("smtp", "smtp+tls", "smtp+ssl"))
if EMAIL_URL:
    globals().update(environ.Env.email_url_config(EMAIL_URL))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.text("LUMIBASE_EMAIL_FROM", "lumibase@localhost")
