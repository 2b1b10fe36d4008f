import json
from typing import Any

from django.conf import settings
from django.db import models


class Json(models.JSONField):
    """Text in every database: PostgreSQL's own type would reorder the keys."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value)


class JsonWithPaths(Json):
    """Paths into the data folder stay right where that has another name: on other hosts, or once restored."""

    PLACEHOLDER = '"\\u0000home'

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value).replace(_home(), self.PLACEHOLDER)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return json.loads(value.replace(self.PLACEHOLDER, _home()))


def _home() -> str:
    return json.dumps(str(settings.RELSIFT_HOME / "projects")).removesuffix('"')
