"""Backups: the tables as JSON Lines and the projects' files, in one zip that either database takes."""

import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec
from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, connection, models
from django.db.models import QuerySet
from django.utils import timezone

from annotator.models import ApiToken, Job, Project
from annotator.models.flags import flags_file
from annotator.models.jobs import ACTIVE
from annotator.services.project import projects
from annotator.services.running import processes
from annotator.services.store import locks, tables
from mlcore.errors import InputError
from mlcore.progress import Progress

VERSION = 1
MANIFEST = "relsift-backup.json"
_PASSING = ("LoginAttempt", "Worker", "Invitation")
_TO_PROJECT = {
    "Project": "pk",
    "AuditItem": "audit__project",
    "Proposal": "bootstrap__project",
    "Evaluation": "run__project",
    "Mistake": "evaluation__run__project",
    "Deletion": "change__project",
}
_ATTEMPTS = 5


def _models() -> list[Any]:
    return [
        User,
        *(model for model in apps.get_app_config("annotator").get_models() if model.__name__ not in _PASSING),
    ]


def write(path: Path, only: Sequence[Project], progress: Progress) -> dict[str, Any]:
    """All of it shows one moment, whatever goes on meanwhile."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        partial.touch(mode=0o600)  # It holds the passwords' hashes.
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                with _one_moment(), ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    manifest = _write(archive, only, progress)
                break
            except FileNotFoundError:  # Newer flags have just replaced those of that moment.
                if not attempts_left:
                    raise
        partial.replace(path)
    return {
        "projects": manifest["projects"],
        "accounts": manifest["rows"]["auth_user"],
        "bytes": path.stat().st_size,
    }


@contextmanager
def _one_moment() -> Iterator[None]:
    """Unlike Django's own transactions here, it keeps no writer waiting."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write(archive: ZipFile, only: Sequence[Project], progress: Progress) -> dict[str, Any]:
    chosen = list(only or Project.objects.all())
    with ExitStack() as opened:
        flags = {path: opened.enter_context(path.open("rb")) for one in chosen for path in _flag_files(one)}
        for path, stream in flags.items():
            _add_file(archive, path, stream)
    rows = {}
    for model in _models():
        progress.step(f"Writing {model._meta.verbose_name_plural}")
        rows[model._meta.db_table] = _add_table(archive, _rows_of(model, only))
    folders = [] if only else [settings.RELSIFT_HOME / "entailment"]
    for project in chosen:
        folders += (job.folder for job in project.jobs.listed().exclude(state__in=ACTIVE))
        folders += (upload.folder for upload in project.uploads.all())
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    for done, path in enumerate(files):
        progress.step("Writing files", done, len(files))
        with path.open("rb") as stream:
            _add_file(archive, path, stream)
    manifest = {
        "version": VERSION,
        "projects": [one.name for one in chosen if not one.deleted_at],
        "rows": rows,
    }
    archive.writestr(MANIFEST, msgspec.json.encode(manifest))
    return manifest


def _flag_files(project: Project) -> set[Path]:
    names = {*project.flag_sets.values_list("file", flat=True)}
    for file, clues in project.evidence_sets.values_list("file", "clues"):
        names |= {file, clues, f"{clues}-labels"}
    return {flags_file(project, name) for name in names}


def _rows_of(model: Any, only: Sequence[Project]) -> QuerySet[Any]:
    if not only:
        return model.objects.all()
    ids = [project.pk for project in only]
    people = User.objects.filter(memberships__project__in=ids).values("pk")
    if model in (User, ApiToken):
        return model.objects.filter(**{"pk__in" if model is User else "user__in": people})
    return model.objects.filter(**{f"{_TO_PROJECT.get(model.__name__, 'project')}__in": ids})


def _add_file(archive: ZipFile, path: Path, stream: BinaryIO) -> None:
    archive.compression = ZIP_STORED if path.suffix in (".safetensors", ".zip") else ZIP_DEFLATED
    name = f"files/{path.relative_to(settings.RELSIFT_HOME).as_posix()}"
    with archive.open(name, "w", force_zip64=True) as member:
        shutil.copyfileobj(stream, member)
    archive.compression = ZIP_DEFLATED


def _add_table(archive: ZipFile, rows: QuerySet[Any]) -> int:
    """Its first line names the columns. The values are the database's own, which Django has not decoded."""
    columns, count, last = [field.column for field in rows.model._meta.concrete_fields], 0, 0
    name, encode = f"tables/{rows.model._meta.db_table}.jsonl", msgspec.json.Encoder().encode_lines
    with archive.open(name, "w", force_zip64=True) as member, connection.cursor() as cursor:
        member.write(encode([columns]))
        while True:
            page = rows.filter(pk__gt=last).order_by("pk").values_list(*columns)[: tables.BATCH]
            cursor.execute(*page.query.sql_with_params())
            if not (found := cursor.fetchall()):
                return count
            member.write(encode(found))
            count, last = count + len(found), found[-1][0]


def restore(path: Path, progress: Progress) -> dict[str, Any]:
    """All or nothing. An account that is here already stays as it is, and gets the roles."""
    try:
        with ZipFile(path) as archive, TemporaryDirectory(dir=settings.RELSIFT_HOME) as scratch:
            manifest = msgspec.json.decode(archive.read(MANIFEST))
            if manifest["version"] > VERSION:
                raise InputError(f"{path.name} is from a newer relsift. Upgrade first.")
            for name in manifest["projects"]:
                projects.check_free(name)
            progress.step("Unpacking the files")
            archive.extractall(scratch, [name for name in archive.namelist() if name.startswith("files/")])
            with locks.turn():
                restored = _restore_tables(archive, progress)
                _move_files(Path(scratch, "files"), restored)
    except (BadZipFile, KeyError, msgspec.DecodeError, zlib.error) as error:
        raise InputError(f"{path.name} is no backup of relsift, or is damaged: {error}") from error
    except IntegrityError as error:
        raise InputError(
            "Other projects here use the ids of this backup. Restore it into a new installation, or move "
            "one project with: relsift export PROJECT --format relsift"
        ) from error
    for model in _models():
        tables.analyse(model)
    return {"projects": manifest["projects"]}


def _restore_tables(archive: ZipFile, progress: Progress) -> list[Project]:
    before, users, new_users = set(Project.objects.values_list("pk", flat=True)), dict[int, int](), set[int]()
    for model in _models():
        progress.step(f"Restoring {model._meta.verbose_name_plural}")
        with archive.open(f"tables/{model._meta.db_table}.jsonl") as member:
            columns = msgspec.json.decode(member.readline())
            rows = _converted(model, columns, map(msgspec.json.decode, member), users)
            if model is User:
                users, new_users = _restore_accounts(columns, rows)
            elif model is ApiToken:  # An account that is here may have revoked them.
                own = (row[1:] for row in rows if row[columns.index("user_id")] in new_users)
                tables.insert(model, columns[1:], own)
            else:
                tables.copy(model, columns, rows)
                tables.skip_used_ids(model)
    restored = list(Project.objects.exclude(pk__in=before))
    Job.objects.filter(project__in=restored, state__in=ACTIVE).update(
        state=Job.State.FAILED, error=processes.INTERRUPTED, finished_at=timezone.now()
    )
    connection.check_constraints()
    return restored


def _restore_accounts(columns: list[str], rows: Iterator[list[Any]]) -> tuple[dict[int, int], set[int]]:
    """The id here for each in the backup, and those of the new ones. An installation keeps its owner."""
    known, ids, new = dict(User.objects.values_list("username", "pk")), {}, set()
    for row in rows:
        if known:
            row[columns.index("is_superuser")] = False
        if (pk := known.get(row[columns.index("username")])) is None:
            [pk] = tables.insert(User, columns[1:], [row[1:]])
            new.add(pk)
        ids[row[0]] = pk
    return ids, new


def _converted(
    model: Any, columns: list[str], rows: Iterator[list[Any]], users: dict[int, int]
) -> Iterator[list[Any]]:
    fields = {field.column: field for field in model._meta.concrete_fields}

    def convert(field: Any, value: Any) -> Any:
        if field.related_model is User:
            return users[value]
        if isinstance(field, models.DateTimeField):
            value = datetime.fromisoformat(value)
            value = value if value.tzinfo else value.replace(tzinfo=UTC)
        return field.get_db_prep_save(field.to_python(value), connection)

    special = [
        (at, field)
        for at, field in enumerate(fields[column] for column in columns)
        if field.related_model is User or isinstance(field, models.DateTimeField | models.UUIDField)
    ]
    for row in rows:
        for at, field in special:
            row[at] = row[at] and convert(field, row[at])
        yield row


def _move_files(files: Path, restored: list[Project]) -> None:
    answers = list(files.glob("entailment/*"))
    for own in chain((files / "projects" / str(project.pk) for project in restored), answers):
        target = settings.RELSIFT_HOME / own.relative_to(files)
        if own.exists() and not target.is_file():
            target.parent.mkdir(exist_ok=True)
            shutil.rmtree(target, ignore_errors=True)
            own.rename(target)
