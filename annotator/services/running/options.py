"""Typed settings from what a user typed into a form, an API call or `--set`."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from django.conf import settings as site

from mlcore.errors import InputError

Settings = TypeVar("Settings", bound=msgspec.Struct)
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class Option(NamedTuple):
    name: str
    type: Any
    default: Any
    meta: msgspec.Meta

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def is_list(self) -> bool:
        return get_origin(self.type) is tuple

    def marked(self, mark: str) -> bool:
        return mark in (self.meta.extra or {})


def options_of(settings: type[msgspec.Struct]) -> list[Option]:
    hints = get_type_hints(settings, include_extras=True)
    found = []
    for field in msgspec.structs.fields(settings):
        kind, meta = hints[field.name].__origin__, hints[field.name].__metadata__[-1]
        if field.default is None:  # A number that may be left empty has its bounds inside.
            kind, bounds = get_args(get_args(kind)[0])
            meta = msgspec.Meta(description=meta.description, ge=bounds.ge, le=bounds.le)
        found.append(Option(field.name, kind, field.default, meta))
    return found


def parse(settings: type[Settings], values: Mapping[str, Any], unused: Collection[str] = ()) -> Settings:
    options = {option.name: option for option in options_of(settings) if option.name not in unused}
    if unknown := values.keys() - options.keys():
        raise InputError(f"There is no setting “{min(unknown)}”. Choose from {', '.join(options)}.")
    values = {name: _typed(options[name], value) for name, value in values.items()}
    try:
        return msgspec.convert(values, settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"A setting is not valid: {str(error).replace('`$.', '`')}") from error


def refuse_server_paths(
    settings: type[msgspec.Struct], values: Mapping[str, Any], allowed: Mapping[str, Any] | None = None
) -> None:
    """Someone on the web must not make the server read a file or a folder, but for the allowed ones.

    `allowed` holds settings that the command line has made, which a form sends back.
    """
    for option in options_of(settings):
        given = set(_parts(option, values.get(option.name))) - set(
            _parts(option, (allowed or {}).get(option.name))
        )
        if option.marked("path") or option.marked("model"):
            given = {name for name in given if not _is_allowed(name)}
        if given and option.marked("path"):
            raise InputError(f"Upload the file for “{option.name}”. Only the command line takes a path.")
        if option.marked("model") and any(
            not HUB_NAME.fullmatch(name) or Path(name).exists() for name in given
        ):
            raise InputError(
                f"“{option.name}” takes a Hugging Face name here. Only the command line takes a folder."
            )


def _is_allowed(name: str) -> bool:
    return "\0" not in name and any(
        Path(name).resolve().is_relative_to(folder.resolve()) for folder in site.ALLOWED_FOLDERS
    )


def without_server_paths(settings: type[msgspec.Struct], values: Mapping[str, Any]) -> dict[str, Any]:
    """For settings from another machine: those that name its files go back to their defaults."""
    kept = {}
    for name, value in values.items():
        with suppress(InputError):
            parse(settings, {name: value})
            refuse_server_paths(settings, {name: value})
            kept[name] = value
    return kept


def _typed(option: Option, value: Any) -> Any:
    if option.default is None and str(value).strip().lower() in ("", "auto", "none"):
        return None
    return _parts(option, value) if option.is_list else value


def _parts(option: Option, value: Any) -> list[str]:
    if isinstance(value, str) and option.is_list:
        return [part.strip() for part in value.split("|") if part.strip()]
    return [str(part) for part in (value if isinstance(value, list | tuple) else [value]) if part]
