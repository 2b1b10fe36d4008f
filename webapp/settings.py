import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from webapp.home import data_folder, secret_key
from webapp.logs import without_secrets

PACKAGE = Path(__file__).resolve().parent
RELSIFT_HOME = data_folder()
RELSIFT_URL = os.environ.get("RELSIFT_URL", "").rstrip("/")
DATABASE_URL = os.environ.get("DATABASE_URL", "")
REDIS_URL = os.environ.get("REDIS_URL", "")
# Those in which people on the web may name files and models.
ALLOWED_FOLDERS = [
    Path(name) for name in os.environ.get("RELSIFT_ALLOWED_FOLDERS", "").split(os.pathsep) if name
]

SECRET_KEY = secret_key(RELSIFT_HOME)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("RELSIFT_ALLOWED_HOSTS", "").split()]
if RELSIFT_URL:
    ALLOWED_HOSTS.append(urlsplit(RELSIFT_URL).netloc.rsplit(":", bool(urlsplit(RELSIFT_URL).port))[0])
    CSRF_TRUSTED_ORIGINS = [RELSIFT_URL]

# The server speaks plain HTTP, so an https address is a proxy's.
BEHIND_PROXY = RELSIFT_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_PROXY
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_PROXY
SECURE_HSTS_SECONDS = 30 * 24 * 3600 * BEHIND_PROXY
SECURE_SSL_HOST = urlsplit(RELSIFT_URL).netloc
SECURE_REDIRECT_EXEMPT = ["^health/$"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular_sidecar",
    "annotator",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.middleware.observe",
    "webapp.middleware.refuse_nul",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webapp.middleware.content_security_policy",
]
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside this package; a checkout has them beside it.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "OPTIONS": {
            "loaders": [
                (
                    "annotator.i18n.loaders.ByLanguage",
                    ["annotator.i18n.loaders.Translating", "django.template.loaders.app_directories.Loader"],
                )
            ],
            "builtins": [
                "annotator.templatetags.display",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": RELSIFT_HOME / "relsift.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction that reads and then writes fails at once instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
        "TEST": {"NAME": RELSIFT_HOME / "test.sqlite3"},
    }
}
if DATABASE_URL:
    DATABASES["default"] = dj_database_url.parse(DATABASE_URL, conn_max_age=None)
    # Indexes suit nearly every query here, and planning one takes longer than running it.
    _tuning = {
        "options": "-c random_page_cost=1.1 -c jit=off -c plan_cache_mode=force_generic_plan",
        "server_side_binding": True,
        "prepare_threshold": 1,
        "connect_timeout": 10,
    }
    DATABASES["default"]["OPTIONS"] = _tuning | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

SESSION_ENGINE = "webapp.signed_in"
AUTHENTICATION_BACKENDS = ["webapp.signed_in.Accounts"]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
# Cookies ignore the port, so the usual names would clash with other tools on localhost.
SESSION_COOKIE_NAME = "relsift_session"
CSRF_COOKIE_NAME = "relsift_csrf"

# For projects that name none. Unset, the language of the text decides; empty, no model is ever downloaded.
_models = os.environ.get("RELSIFT_ENTAILMENT_MODELS")
ENTAILMENT_MODELS = None if _models is None else tuple(filter(None, _models.split("|")))

MAX_UPLOAD_BYTES = 4 * 2**30
DATA_UPLOAD_MAX_NUMBER_FILES = 5_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [Path(__file__).parents[1] / "annotator/locale"]  # Before those of Django's apps.
LANGUAGE_COOKIE_NAME = "relsift_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600

CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{RELSIFT_HOME / 'broker.sqlite3'}"
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": f"relsift-{hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:12]}:",
        "visibility_timeout": int(os.environ.get("RELSIFT_VISIBILITY_TIMEOUT", 3600)),
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "max_retries": 0,
    }
# A message that is lost is sent again from its job's row, so no request waits for the broker.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_IMPORTS = ["annotator.jobs.tasks"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotator.api.defaults.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "annotator.api.defaults.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotator.api.access.explain_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "relsift",
    "DESCRIPTION": "Import, align, train, flag, review and export. Slow calls answer 202 with a job to poll.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "ENUM_NAME_OVERRIDES": {
        "Ranker": "mlcore.ranking.RANKERS",
        "Split": "mlcore.data.SPLITS",
        "ScoredSplit": "annotator.services.scoring.evaluation.SPLITS",
        "AuditKind": "annotator.models.Audit.Kind",
    },
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SCHEMA_PATH_PREFIX": r"/api(/projects/\{project\})?",
}

_as_json = os.environ.get("RELSIFT_LOG") == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "lines": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": True,
        }
        if _as_json
        else {}
    },
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "lines", "filters": [without_secrets]}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        **{name: {"level": "INFO"} for name in ("annotator", "webapp") if _as_json},
    },
}
