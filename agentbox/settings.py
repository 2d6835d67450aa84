"""Django's settings. What a user can change comes from AGENTBOX_* variables, listed in docs/operations.md."""

import hashlib
import os
from pathlib import Path

from agentbox.bootstrap import open_home, positive_number, signing_key
from agentbox.postgresql.address import connection_parameters, database_settings

# How to connect to PostgreSQL. Empty if the records are in SQLite.
AGENTBOX_POSTGRESQL = connection_parameters(_url) if (_url := os.environ.get("DATABASE_URL", "").strip()) else {}

AGENTBOX_HOME = open_home()
AGENTBOX_HARNESSES = Path(os.environ.get("AGENTBOX_HARNESSES") or AGENTBOX_HOME / "harnesses").expanduser().resolve()
AGENTBOX_MAX_AGENTS = positive_number("AGENTBOX_MAX_AGENTS", 4)
AGENTBOX_MAX_ACTIVE_PROJECTS = positive_number("AGENTBOX_MAX_ACTIVE_PROJECTS", max(8, AGENTBOX_MAX_AGENTS))
AGENTBOX_MAX_HEAVY_CHECKS = positive_number("AGENTBOX_MAX_HEAVY_CHECKS", 2)
AGENTBOX_MIN_FREE_MEMORY_MB = positive_number("AGENTBOX_MIN_FREE_MEMORY_MB", 512)
AGENTBOX_PARK_AFTER_SECONDS = positive_number("AGENTBOX_PARK_AFTER_SECONDS", 600)
AGENTBOX_LEASE_SECONDS = positive_number("AGENTBOX_LEASE_SECONDS", 15)
AGENTBOX_POLL_SECONDS = positive_number("AGENTBOX_POLL_SECONDS", 60)
# 0, which only leaving it unset gives, keeps logs for good.
AGENTBOX_RETENTION_DAYS = positive_number("AGENTBOX_RETENTION_DAYS", 0)
AGENTBOX_BWRAP = os.environ.get("AGENTBOX_BWRAP", "bwrap")
AGENTBOX_REGISTRY_URL = (
    os.environ.get("AGENTBOX_REGISTRY_URL") or "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json"
)
AGENTBOX_PUBLIC_URL = os.environ.get("AGENTBOX_PUBLIC_URL", "").rstrip("/")

# Started from a Git hook or alias, these would point every Git command of ours at the user's own checkout.
for _name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"):
    os.environ.pop(_name, None)

# A wheel holds these folders inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DEBUG = False
SECRET_KEY = signing_key(AGENTBOX_HOME)
ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    *os.environ.get("AGENTBOX_ALLOWED_HOSTS", "").replace(",", " ").split(),
]
# The same hosts behind a proxy that adds TLS.
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in ALLOWED_HOSTS[3:]]
# It makes links and cookies stricter and nothing more trusting, so any client may send it.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
DATA_UPLOAD_MAX_MEMORY_SIZE = 5 << 20
# A redirect would turn a script's POST into a GET that seems to succeed.
APPEND_SLASH = False
ROOT_URLCONF = "agentbox.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "agentbox",
    "schedules",
    "runs",
    "works",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "agentbox.http.middleware.browser_policy",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "agentbox.auth.guard.ViewerGuard",
    "agentbox.web.rendering.without_controls.hide_controls_from_viewers",
    "django.contrib.messages.middleware.MessageMiddleware",
    # With a synchronous one last, Django runs all that follow ServeStatic on one thread, without switching back.
    "agentbox.api.ignored_parameters.name_ignored_parameters",
]

_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": AGENTBOX_HOME / "agentbox.sqlite3",
    "OPTIONS": {
        # Taking the write lock at the start means that a transaction can wait for it, but never fail halfway.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA synchronous=FULL",
    },
}
DATABASES = {"default": database_settings(AGENTBOX_POSTGRESQL) if AGENTBOX_POSTGRESQL else _SQLITE}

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
                "agentbox.web.rendering.context.person",
            ],
            "builtins": ["agentbox.web.rendering.tags"],
            "libraries": {"coordination": "agentbox.web.coordination.tags"},
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_MAX_AGE = 0

SESSION_ENGINE = "agentbox.auth.sessions"
# Browsers share cookies between ports, so two homes on one machine need different names.
_COOKIE_SUFFIX = hashlib.sha256(os.fsencode(AGENTBOX_HOME)).hexdigest()[:8]
SESSION_COOKIE_NAME = f"agentbox_{_COOKIE_SUFFIX}"
CSRF_COOKIE_NAME = f"agentbox_csrf_{_COOKIE_SUFFIX}"
LOGIN_URL = "sign-in"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "agentbox.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["agentbox.api.renderers.Renderer"],
    "DEFAULT_PAGINATION_CLASS": "agentbox.api.pagination.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "agentbox.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "agentbox.api.errors.handle_exception",
    # Agents' text can hold half a surrogate pair, which only an escape can carry.
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Agent-Box",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "GET_LIB_DOC_EXCLUDES": "agentbox.api.schema.classes_without_description",
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "agentbox.api.schema.complete"],
    "ENUM_NAME_OVERRIDES": {
        "Role": "works.vocabulary.Role",
        "Capability": "works.vocabulary.Capability",
        "WorkStatus": "works.vocabulary.Status",
        "AttemptStatus": "works.models.Attempt.Status",
        "CheckStatus": "works.models.CheckRun.Status",
        "IntegrationStatus": "works.models.Integration.Status",
        "JobStatus": "runs.models.Job.Status",
        "ApprovalStatus": "runs.models.Approval.Status",
        "DecisionKind": "works.models.Decision.Kind",
        "ArtifactKind": "works.models.ArtifactRef.Kind",
        "EditKind": "works.models.Edit.Kind",
        "EditStatus": "works.models.Edit.Status",
        "ReleaseStatus": "runs.models.Release.Status",
        "ReleaseAction": "runs.models.ReleaseStep.Action",
        "ReleaseStepStatus": "runs.models.ReleaseStep.Status",
        "ScheduleKind": "schedules.models.Schedule.Kind",
        "ScheduleStatus": "schedules.models.Schedule.Status",
        "OccurrenceStatus": "schedules.models.Occurrence.Status",
        "OccurrenceDecision": "schedules.models.Occurrence.Decision",
        "FindingStatus": "schedules.models.Finding.Status",
        "PortfolioStatus": "runs.actions.relations.portfolios.STANDINGS",
        "PullRequestStatus": "runs.models.PullRequest.Status",
        "WorkflowEnum": "works.workflows.definitions.WORKFLOW_NAMES",
        "JobKind": "runs.models.Job.Kind",
        "Severity": ["high", "medium", "low"],
    },
}

_QUOTING_LOGGERS = ("apprise", "opentelemetry.exporter", "opentelemetry.util.re")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {
        # That the worker is not up yet is an answer, not an error.
        "not_ready": {"()": "django.utils.log.CallbackFilter", "callback": lambda record: "/ready" not in record.args}
    },
    "formatters": {"json": {"()": "runs.logs.JsonFormatter"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "json", "level": "WARNING"},
        "none": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["console"], "level": "INFO"},
    "loggers": {name: {"level": "ERROR"} for name in ("django", "daphne", "dotenv", "huey", "psycopg")}
    | {"django.request": {"filters": ["not_ready"]}}
    # Their messages can quote an address or a header, which holds a token.
    | {name: {"handlers": ["none"], "propagate": False} for name in _QUOTING_LOGGERS},
}
