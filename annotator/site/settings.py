"""All settings. What an installation may change comes from the environment; docs/running.md lists it."""

import gc
import hashlib
import os
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from annotator.site.home import home_folder, stored_secret_key


def _switch(name: str, default: str) -> bool:
    value = os.environ.get(name, default).lower()
    if value not in ("on", "off"):
        raise ImproperlyConfigured(f"{name} must be on or off, not {value!r}.")
    return value == "on"


def _words(name: str, default: str = "") -> list[str]:
    return os.environ.get(name, default).replace(",", " ").split()


# Imports and reports make millions of small tuples without cycles, which the default would scan again and again.
gc.set_threshold(100_000, 20, 20)

HOME = home_folder()
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the templates and static files inside the package, and a checkout beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = os.environ.get("RUBRICATOR_SECRET_KEY") or stored_secret_key(HOME)
DEBUG = _switch("RUBRICATOR_DEBUG", "off")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_words("RUBRICATOR_ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = _words("RUBRICATOR_TRUSTED_ORIGINS")
BEHIND_PROXY = bool(os.environ.get("RUBRICATOR_URL"))
ENCODER = os.environ.get("RUBRICATOR_ENCODER", "FacebookAI/roberta-base")
SENTENCE_ENCODER = os.environ.get("RUBRICATOR_SENTENCE_ENCODER", "")
GLOVE = os.environ.get("RUBRICATOR_GLOVE", "")

INSTALLED_APPS = [
    "annotator",
    *(["mlbackend"] if _switch("RUBRICATOR_LEARNING", "on") else []),
    "annotator.site",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.forms",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "annotator.views.middleware.CompressStatic",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "annotator.views.middleware.PageMiddleware",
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
                "annotator.views.tags",
            ],
        },
    }
]

FORM_RENDERER = "annotator.views.forms.Renderer"

EMBEDDED_DATABASE = not os.environ.get("DATABASE_URL")
_SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "rubricator.sqlite3",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        # A deferred transaction that starts to write fails at once if another writer is busy; this kind waits.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    },
    "TEST": {"NAME": HOME / "test.sqlite3"},
}
DATABASES = {
    "default": _SQLITE if EMBEDDED_DATABASE else dj_database_url.config(conn_max_age=600, conn_health_checks=True)
}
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
# Module imports are relative and carry no hash, so the hash goes in the prefix, and browsers can keep every file.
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
    "DEFAULT_RENDERER_CLASSES": ["annotator.api.json.Renderer"],
    "DEFAULT_PARSER_CLASSES": ["annotator.api.json.Parser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotator.api.errors.respond",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Rubricator",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["annotator.api.values.add_value_schemas"],
}

USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "annotator": {"level": "INFO"},
        "annotator.audit": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
