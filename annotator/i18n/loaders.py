"""Templates are translated as they are loaded, once for each language."""

from typing import Any

from django.template import Origin
from django.template.loaders import cached, filesystem
from django.utils.translation import get_language, gettext

from annotator.i18n import phrases


class Translating(filesystem.Loader):
    def get_contents(self, origin: Origin) -> str:
        source = super().get_contents(origin)
        return source if origin.name.endswith(".md") else phrases.translated(source, gettext)


class ByLanguage(cached.Loader):
    def cache_key(self, template_name: str, skip: Any = None) -> str:
        return f"{get_language()} {super().cache_key(template_name, skip)}"
