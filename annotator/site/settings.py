"""All settings. What an installation may change comes from the environment; docs/running.md lists it."""

import hashlib
import os
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from annotator.site.home import home_folder, sqlite_settings, stored_secret_key
from annotator.site.log_filters import shorten_disk_errors


def _choice(name: str, *choices: str) -> str:
    value = os.environ.get(name, "").lower() or choices[0]
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}.")
    return value


def _seconds(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or int(value) < 3:
        raise ImproperlyConfigured(f"{name} must be a whole number of seconds, from 3 up, not {value!r}.")
    return int(value)


def _origin(name: str) -> SplitResult | None:
    if not (value := os.environ.get(name)):
        return None
    url = urlsplit(value)
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise ImproperlyConfigured(f"{name} must be like https://rubricator.example.org, with no path, not {value!r}.")
    return url


def _words(name: str, default: str = "") -> list[str]:
    return os.environ.get(name, default).replace(",", " ").split()


HOME = home_folder()
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the templates and static files inside the package, and a checkout beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = os.environ.get("RUBRICATOR_SECRET_KEY") or stored_secret_key(HOME)
DEBUG = _choice("RUBRICATOR_DEBUG", "off", "on") == "on"
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_words("RUBRICATOR_ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = _words("RUBRICATOR_TRUSTED_ORIGINS")

# The public address, when a reverse proxy serves the site.
PUBLIC_URL = _origin("RUBRICATOR_URL")
BEHIND_PROXY = PUBLIC_URL is not None
if PUBLIC_URL:
    ALLOWED_HOSTS.append(f"[{PUBLIC_URL.hostname}]" if "[" in PUBLIC_URL.netloc else str(PUBLIC_URL.hostname))
    CSRF_TRUSTED_ORIGINS.append(f"{PUBLIC_URL.scheme}://{PUBLIC_URL.netloc.lower()}")
if PUBLIC_URL and PUBLIC_URL.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST, SECURE_REDIRECT_EXEMPT = PUBLIC_URL.netloc, [r"^health/"]
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = 180 * 86400, True, True

# A worker or a job that sends no heartbeat for this long counts as dead.
SILENCE_SECONDS = _seconds("RUBRICATOR_SILENCE_SECONDS", 45)
ENCODER = os.environ.get("RUBRICATOR_ENCODER", "FacebookAI/roberta-base")
GENERATOR = os.environ.get("RUBRICATOR_GENERATOR", "facebook/bart-base")
SENTENCE_ENCODER = os.environ.get("RUBRICATOR_SENTENCE_ENCODER", "")
GLOVE = os.environ.get("RUBRICATOR_GLOVE", "")

_LEARNING_APPS = ["mlbackend", "annotator.papers.map", "annotator.word_problems"]
FEATURE_APPS = [
    "annotator.papers",
    "annotator.essays",
    *(_LEARNING_APPS if _choice("RUBRICATOR_LEARNING", "on", "off") == "on" else []),
]
INSTALLED_APPS = [
    "annotator",
    *FEATURE_APPS,
    "annotator.site",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.forms",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotator.views.middleware.CompressStatic",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "annotator.site.request_log.log_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "annotator.views.middleware.PageMiddleware",
    "annotator.views.url_checks.refuse_nul",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
]
ROOT_URLCONF = "annotator.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "annotator.views.template_tags",
            ],
        },
    }
]

FORM_RENDERER = "annotator.views.forms.FormRenderer"

EMBEDDED_DATABASE = not os.environ.get("DATABASE_URL")
DATABASES = {
    "default": sqlite_settings(HOME)
    if EMBEDDED_DATABASE
    else dj_database_url.config(conn_max_age=600, conn_health_checks=True)
}
if not EMBEDDED_DATABASE:
    os.environ.setdefault("PGCONNECT_TIMEOUT", "5")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

EMBEDDED_BROKER = None if os.environ.get("CELERY_BROKER_URL") else HOME / "broker.sqlite3"
CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL") or f"sqla+sqlite:///{EMBEDDED_BROKER}"

AUTH_USER_MODEL = "annotator.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
# Cookies ignore ports, so other tools on localhost would overwrite Django's usual names.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "rubricator_session", "rubricator_csrf"
CSRF_FAILURE_VIEW = "annotator.views.errors.stale_form"

STATICFILES_DIRS = [_ASSETS / "static"]
# Django can't hash the names in ES module imports, so one hash goes in the prefix, and browsers may cache every file.
_STATIC_FILES = sorted(path for path in STATICFILES_DIRS[0].rglob("*") if path.is_file())
STATIC_URL = f"/static/{hashlib.sha256(b''.join(map(Path.read_bytes, _STATIC_FILES))).hexdigest()[:10]}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 86400
MEDIA_ROOT = HOME / "files"
MAX_UPLOAD_BYTES = 500 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 2000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotator.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["annotator.api.json.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["annotator.api.json.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "annotator.api.json.ContentNegotiation",
    "DEFAULT_SCHEMA_CLASS": "annotator.api.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotator.api.errors.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Rubricator",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATION_PARAMETERS": False,
    "POSTPROCESSING_HOOKS": ["annotator.api.value_fields.add_value_schemas", "annotator.api.openapi.order_tags"],
}

USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": [shorten_disk_errors]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "annotator": {"level": _choice("RUBRICATOR_LOG_LEVEL", "info", "debug", "warning").upper()},
        "django.request": {"level": "ERROR"},
    },
}
