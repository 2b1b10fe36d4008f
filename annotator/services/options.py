"""Typed settings from what a user typed into a form, an API call or `--set`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import msgspec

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
    return [
        Option(field.name, hints[field.name].__origin__, field.default, hints[field.name].__metadata__[-1])
        for field in msgspec.structs.fields(settings)
    ]


def parse(settings: type[Settings], values: Mapping[str, Any]) -> Settings:
    options = {option.name: option for option in options_of(settings)}
    if unknown := values.keys() - options.keys():
        raise InputError(f"There is no setting “{min(unknown)}”. Choose from {', '.join(options)}.")
    values = {
        name: [part.strip() for part in value.split("|") if part.strip()]
        if options[name].is_list and isinstance(value, str)
        else value
        for name, value in values.items()
    }
    try:
        return msgspec.convert(values, settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"A setting is not valid: {str(error).replace('`$.', '`')}") from error


def refuse_server_paths(settings: type[msgspec.Struct], values: Mapping[str, Any]) -> None:
    """Someone on the web must not make the server read a file or a folder of their choosing."""
    for option in options_of(settings):
        value = str(values.get(option.name) or "")
        if value and option.marked("path"):
            raise InputError(f"Upload the file for “{option.name}”. Only the command line takes a path.")
        if value and option.marked("model") and (not HUB_NAME.fullmatch(value) or Path(value).exists()):
            raise InputError(
                f"“{option.name}” takes a Hugging Face name here. Only the command line takes a folder."
            )
