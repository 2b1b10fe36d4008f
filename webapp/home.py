"""The data folder of an installation, set up on first use."""

import os
import secrets
from pathlib import Path

import django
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
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    django.setup()

    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with FileLock(data_folder() / "setup.lock"):
        # It holds sessions and password hashes, and a folder that the user made may be open to others.
        if connection.vendor == "sqlite" and not (database := data_folder() / "relsift.sqlite3").exists():
            database.touch(mode=0o600)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
