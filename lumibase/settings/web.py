from pathlib import Path
from urllib.parse import urlsplit

from django.utils.functional import SimpleLazyObject
from django.utils.module_loading import import_string

from lumibase import environment

_PACKAGE = Path(__file__).resolve().parent.parent

DEBUG = environment.flag("LUMIBASE_DEBUG")
# Left unset, the key is the one generated in the database, which every server of the installation shares.
SECRET_KEY = environment.text("LUMIBASE_SECRET_KEY") or SimpleLazyObject(
    lambda: import_string("caching.installation.current")().secret_key
)

# `serve` sets LUMIBASE_LISTEN_URL for its workers.
PUBLIC_URL = environment.url(
    "LUMIBASE_PUBLIC_URL", default=environment.text("LUMIBASE_LISTEN_URL", "http://127.0.0.1:8000")
)
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += environment.words("LUMIBASE_ALLOWED_HOSTS")
CSRF_TRUSTED_ORIGINS = ["{0.scheme}://{0.netloc}".format(urlsplit(PUBLIC_URL))]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
SECURE_REDIRECT_EXEMPT = [r"^(?!admin)"]
SECURE_HSTS_SECONDS = 365 * 86400 if SECURE_SSL_REDIRECT else 0
# HSTS for subdomains, and preloading it, bind the whole domain: that is its owner's choice, made at the proxy.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
X_FRAME_OPTIONS = "DENY"
APPEND_SLASH = False

INSTALLED_APPS = [
    "lumibase",
    "delivery",
    "cms",
    "media",
    "caching",
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_prose_editor",
    "rest_framework",
    "drf_spectacular_sidecar",
    "django_prometheus",
]
MIDDLEWARE = [
    "caching.middleware.DeliveryCacheMiddleware",
    "django_prometheus.middleware.PrometheusBeforeMiddleware",
    "lumibase.request_log.RequestLogMiddleware",
    "lumibase.middleware.TrustedProxyMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "lumibase.middleware.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_prometheus.middleware.PrometheusAfterMiddleware",
]
ROOT_URLCONF = "lumibase.urls"

# A wheel carries the templates inside this package; a checkout has them at its top.
TEMPLATE_DIR = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_DIR],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
# Serves static files from the installed packages, so that there is no collect step.
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_TZ = True

DATA_UPLOAD_MAX_MEMORY_SIZE = 10 << 20
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["cms.api.json.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["cms.api.json.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "cms.api.json.AlwaysJSON",
    "EXCEPTION_HANDLER": "cms.api.errors.handle",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "OAS_VERSION": "3.1.0",
    "DISABLE_DOCSTRING_DESCRIPTIONS": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
