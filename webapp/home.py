"""The data folder of an installation, set up on first use."""

import gc
import os
import secrets
from contextlib import suppress
from pathlib import Path

import django
from django.apps import apps
from django.db import DatabaseError, connection
from filelock import FileLock
from platformdirs import user_data_path


def data_folder() -> Path:
    folder = Path(os.environ.get("RELSIFT_HOME") or user_data_path("relsift")).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    with FileLock(folder / "setup.lock"):
        if not path.exists() or not path.read_text():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text()


def start_django() -> None:
    """Load the app and bring its database up to date."""
    # Millions of small rows make no cycles, yet the default would scan them again and again.
    gc.set_threshold(100_000)
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    django.setup()

    with FileLock(data_folder() / "setup.lock"):
        # It holds sessions and password hashes, and a folder that the user made may be open to others.
        if connection.vendor == "sqlite" and not (database := data_folder() / "relsift.sqlite3").exists():
            database.touch(mode=0o600)
        if not _is_migrated():
            from django.core.management import call_command

            call_command("migrate", verbosity=0)


def _is_migrated() -> bool:
    """By the files' names, since loading the migrations would slow every command."""
    wanted = {
        (app.label, path.stem)
        for app in apps.get_app_configs()
        for path in Path(app.path).glob("migrations/0*.py")
    }
    with suppress(DatabaseError), connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return wanted <= set(cursor.fetchall())
    return False
